export const SENTENCES: Record<string, readonly string[]> = {
  en: [
    'Our new study of soil microbes is out today.',
    'The effect holds in all three samples, but it is small.',
    'Figure 2 alone is worth the read.',
    'Data and code are open, so please try to break it.',
    'Four years of field work in twelve pages.',
    'I am not convinced by the control group.',
    'A careful replication with a surprising result.',
    'This goes on the reading list for next term.',
  ],
  es: ['Un análisis nuevo sobre el sueño y la memoria.', '¿Alguien ha leído ya los métodos?'],
  de: ['Größere Stichprobe, ähnliches Ergebnis.', 'Die Übersicht ist frei zugänglich.'],
  fr: ['Une étude à lire sur les forêts côtières.', 'Les données sont déjà en ligne.'],
  ru: ['Вышла новая статья о таянии ледников.', 'Выборка мала, но вывод любопытный.'],
  el: ['Νέα μελέτη για τα θαλάσσια ρεύματα.', 'Τα δεδομένα είναι ανοικτά.'],
  ar: ['دراسة جديدة عن جودة المياه.', 'النتائج تحتاج إلى مزيد من البحث.'],
  hi: ['मानसून पर नया शोध प्रकाशित हुआ है।', 'नतीजे दिलचस्प हैं।'],
  th: ['งานวิจัยใหม่เกี่ยวกับปะการัง', 'ผลการทดลองน่าสนใจมาก'],
  ja: ['深海の生物についての新しい論文です。', '図がとても分かりやすい。'],
  zh: ['关于城市气候的新研究已经发表。', '数据和代码均已公开。'],
  ko: ['수면에 관한 새 논문이 나왔습니다.', '결과가 흥미롭네요.'],
};

const OTHER_LANGUAGES = Object.keys(SENTENCES).filter((lang) => lang !== 'en');

/** Half of the entries are English. */
export const LANGUAGES = OTHER_LANGUAGES.flatMap((lang) => [lang, 'en']);

/** What breaks careless framing, delimited text and spreadsheets. */
export const ODD_OPENINGS = ['=1+1', '+1', '-0.5 again:', '"Significant",'];
export const ODD_ENDINGS = [
  '🧪🔬',
  '👩🏽‍🔬',
  '🇳🇿 ❤️',
  '\n\n1) methods\n2) results\n',
  '\r\n',
  '| part 1 | part 2',
  '\u2028',
  '\u2029',
  '\tQ&amp;A',
  'C:\\data\\new',
];

export const HASHTAGS = ['OpenScience', 'preprint', 'AcademicChatter', 'ciencia', '研究'];
