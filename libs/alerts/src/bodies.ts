// What each chat service wants to be sent. An alert can quote tags, tweets and X's messages, so no
// part of it may become a mention, a link or markup.
import { VERSION } from '@amba/common';
import type { Alert } from '@amba/health';

export interface Post {
  url: URL;
  body: object;
  headers?: Record<string, string>;
  /** For a service that can refuse inside a successful answer. */
  accepted?(answer: string): boolean;
}

const CUT = '\n… Run "amba-twitter status" for the rest.';
const ZERO_WIDTH_SPACE = '\u200b';
const DISCORD_SUPPRESS_EMBEDS = 4;

/** Each pattern is matched against the host and path of an address. */
const SERVICES: [RegExp, (url: URL, alert: Alert) => Post][] = [
  [/^hooks\.slack(-gov)?\.com\/services\//, slack],
  [/^(\w+\.)?discord(app)?\.com\/api\/(v\d+\/)?webhooks\//, discord],
  [/^([\w-]+\.webhook|outlook)\.office(365)?\.com\//, teams],
  [/^[\w.-]+\.(logic\.azure|api\.powerplatform)\.com\/.*\/triggers\/manual\//, teams],
  [/^chat\.googleapis\.com\//, googleChat],
];

export function postFor(url: URL, alert: Alert): Post {
  const service = SERVICES.find(([pattern]) => pattern.test(url.hostname + url.pathname));
  if (service) return service[1](url, alert);
  return { url, body: { ...alert, text: withoutBrackets(wholeText(alert)) } };
}

/** A section holds 3,000 characters. The top-level text is only what a notification shows. */
function slack(url: URL, alert: Alert): Post {
  const escape = (text: string): string => cut(inert(text).replaceAll('&', '&amp;'), 3000);
  const text = { type: 'plain_text', text: escape(wholeText(alert)), emoji: false };
  const plain = { mrkdwn: false, unfurl_links: false, unfurl_media: false };
  return {
    url,
    body: { text: escape(alert.subject), blocks: [{ type: 'section', text }], ...plain },
  };
}

function discord(address: URL, alert: Alert): Post {
  const url = new URL(address);
  // Discord takes Slack's format under /slack, but cannot be told there to ignore mentions.
  url.pathname = url.pathname.replace(/\/slack\/?$/, '');
  // Without this, Discord reports success before it has saved the message.
  url.searchParams.set('wait', 'true');
  const content = codeBlock(alert, 2000);
  const body = { content, allowed_mentions: { parse: [] }, flags: DISCORD_SUPPRESS_EMBEDS };
  return { url, body, headers: { 'user-agent': `DiscordBot (amba-twitter, ${VERSION})` } };
}

/** A message may be 28 KB. A TextRun, unlike a TextBlock, is not read as Markdown. */
function teams(url: URL, alert: Alert): Post {
  const lines = cut(inert(wholeText(alert)), 4000)
    .split('\n')
    .filter(Boolean);
  if (lines.length > 100) lines.splice(100, Infinity, CUT.trim());
  const body = lines.map((text, index) => ({
    type: 'RichTextBlock',
    inlines: [{ type: 'TextRun', text, ...(index === 0 && { weight: 'Bolder' }) }],
  }));
  const content = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.2',
    body,
  };
  const attachment = {
    contentType: 'application/vnd.microsoft.card.adaptive',
    contentUrl: null,
    content,
  };
  // A workflow answers with nothing. A connector answers "1", or an error under status 200.
  const accepted = (answer: string): boolean => ['', '1'].includes(answer.trim());
  return { url, body: { type: 'message', attachments: [attachment] }, accepted };
}

/** A message may be 32,000 bytes, and a field that Chat does not know is refused. */
function googleChat(url: URL, alert: Alert): Post {
  return { url, body: { text: codeBlock(alert, 4000) } };
}

const wholeText = ({ subject, text }: Alert): string => `${subject}\n\n${text}`;

/** Chat services write mentions and links as <…>. */
const withoutBrackets = (text: string): string => text.replaceAll('<', '‹').replaceAll('>', '›');

/** Also breaks up, invisibly, what a service would find by itself: @name, addresses and {{…}}. */
function inert(text: string): string {
  const starts = /@(?=\w)|:(?=\/\/)|\{(?=\{)|(?<=[\p{L}\d])\.(?=(?:[a-z]{2,}|[A-Z][A-Za-z]+)\b)/gu;
  return withoutBrackets(text)
    .replace(starts, `$&${ZERO_WIDTH_SPACE}`)
    .replace(/(?!\n)\p{Cc}/gu, ' ');
}

/** Markup has no effect in a code block, and without backticks the text cannot end it. */
function codeBlock(alert: Alert, limit: number): string {
  const fence = '```';
  const text = inert(wholeText(alert)).replaceAll('`', "'").trimEnd();
  return `${fence}\n${cut(text, limit - 2 * (fence.length + 1))}\n${fence}`;
}

function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  // Never inside an emoji or an escaped ampersand.
  return text.slice(0, limit - CUT.length).replace(/([\ud800-\udbff]|&\w{0,3})$/, '') + CUT;
}
