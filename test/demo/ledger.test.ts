import { startEndpoint } from '../../examples/ship-ndjson/endpoint';
import { compare } from '../../examples/ship-ndjson/ledger';
import { NOTHING, plus, tallyOf } from '../../examples/ship-ndjson/tally';

const tally = (rows) => [...rows].map(tallyOf).reduce(plus, NOTHING);

test.each([
  ['abc', '', 'cab', true, 'none lost, none duplicated'],
  ['abc', '', 'ab', false, '1 lost'],
  ['abc', '', 'abcc', false, '1 duplicated'],
  ['abc', '', 'abb', false, 'not the ones that were sent'],
  ['a', 'bc', 'a', true, 'none lost, none duplicated'],
  ['a', 'bc', 'abc', true, 'and the 2 unanswered, each once'],
  ['a', 'bc', 'ab', true, '1 of the 2 unanswered, by count alone'],
  ['a', 'bc', 'abb', false, 'not the ones that were sent'],
])(
  'delivered [%s], unanswered [%s] and stored [%s] agree: %s',
  (sent, maybe, stored, ok, words) => {
    expect(compare(tally(sent), tally(maybe), tally(stored))).toEqual({
      ok,
      text: expect.stringContaining(words),
    });
  },
);

test('the demo’s endpoint refuses what passes a limit, and stores a key’s rows once', async () => {
  const endpoint = await startEndpoint({ maxBytes: 6, maxRows: 2, faults: false });
  const send = async (key, body) =>
    (await fetch(endpoint.url, { method: 'POST', headers: { 'idempotency-key': key }, body }))
      .status;
  const statuses = [
    await send('1', 'aa\nbb\n'),
    await send('1', 'aa\nbb\n'),
    await send('2', 'aa\n'),
    await send('3', 'aa\nbbb\n'),
    await send('4', 'a\nb\nc\n'),
  ];
  expect(await endpoint.close()).toMatchObject({
    stored: tally(['aa', 'bb', 'aa']),
    requests: 5,
    repeats: 1,
    tooLarge: 2,
  });
  expect(statuses).toEqual([200, 200, 200, 413, 413]);
}, 30_000);
