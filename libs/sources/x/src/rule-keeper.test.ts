import { EMPTY_RULE_BOOK } from '@amba/rules';
import { expect, it } from 'vitest';
import { AccountRules, XError, XRuleKeeper } from './index.ts';

/** An account whose answer to a change can be lost after the change is made. */
function account() {
  const x = { rules: [], writes: 0, losesAnswer: false };
  x.api = (word) => ({
    settings: {
      rules: [{ tag: word, keywords: [word] }],
      ruleLength: 99,
      ruleCount: 9,
      timeScale: 1,
    },
    listRules: async () => x.rules,
    async changeRules({ add = [], delete: gone }) {
      const added = add.map((rule) => ({ ...rule, id: `${++x.writes}` }));
      x.rules = [...x.rules.filter(({ id }) => !gone?.ids.includes(id)), ...added];
      if (x.losesAnswer) throw new XError('network');
      return [];
    },
  });
  return x;
}

function pipeline(api) {
  let book = EMPTY_RULE_BOOK;
  const store = {
    read: async () => book,
    save: async (next) => (book = next),
    exclusively: (work) => work(),
  };
  const gaps = [];
  const keeper = new XRuleKeeper({
    account: new AccountRules(api, store, { read: async () => [], add: async () => {} }),
    addGap: async (gap) => gaps.push(gap),
    log: { info() {}, warn() {}, error() {} },
  });
  const round = () => (keeper.checkAgain(), keeper.sync());
  return { round, gaps, store };
}

it('lets two pipelines on one account come to rest', async () => {
  const x = account();
  const both = [pipeline(x.api('cats')), pipeline(x.api('dogs'))];
  for (let round = 0; round < 10; round++) for (const one of both) await one.round();
  expect([x.rules.map(({ value }) => value), x.writes]).toEqual([['cats', 'dogs'], 2]);
});

it('owns a rule and records its gap, once, although the answer to putting it back was lost', async () => {
  const x = account();
  const { round, gaps, store } = pipeline(x.api('cats'));
  await round();
  Object.assign(x, { rules: [], losesAnswer: true });
  await round();
  x.losesAnswer = false;
  await round();
  await round();
  expect(gaps).toMatchObject([{ rules: [{ id: '2', value: 'cats' }] }]);
  expect((await store.read()).history.at(-1)).toMatchObject({ id: '2', addedHere: true });
});
