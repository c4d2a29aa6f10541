/**
 * The four kinds of data that the size functions are measured on. Each is a function from an
 * index to a value, the same on every run.
 */

const english = (
  'the of and a to in is that for with request server order payment customer was failed after ' +
  'retry timeout connection database returned status while processing queue message from worker'
).split(' ');

const japanese = (
  'の に は を が と で した します されました 注文 支払い 顧客 接続 失敗 再試行 処理 応答 ' +
  'サーバー データベース メッセージ キュー 時間切れ 状態 確認 完了 、'
).split(' ');

/** A seeded source of integers under a limit (the Park-Miller generator). */
function dice(seed) {
  let state = ((seed + 1) * 7919) % 0x7fffffff;
  return (limit) => (state = (state * 48271) % 0x7fffffff) % limit;
}

const pick = (roll, choices) => choices[roll(choices.length)];
const several = (count, make) => Array.from({ length: count }, make);
const hex = (roll, digits) => several(digits, () => roll(16).toString(16)).join('');
const phrase = (roll, count) => several(count, () => pick(roll, english)).join(' ');
const instant = (index) => new Date(1_700_000_000_000 + index * 1237).toISOString();

/** About 10,000 characters in paragraphs, with a number or a quotation now and then. */
function prose(roll, words, space, stop, quote) {
  let text = '';
  while (text.length < 10_000) {
    const sentence = several(6 + roll(14), () => (roll(40) ? pick(roll, words) : roll(1000)));
    text += roll(12) ? sentence.join(space) : quote(sentence.join(space));
    text += stop + (roll(5) ? space : '\n');
  }
  return text;
}

function flatRow(roll, index) {
  return {
    id: index,
    uuid: hex(roll, 32),
    name: phrase(roll, 2),
    email: `${hex(roll, 8)}@example.com`,
    country: pick(roll, ['DE', 'JP', 'US', 'BR']),
    quantity: roll(500),
    price: roll(100_000) / 100,
    active: roll(2) === 0,
    deletedAt: null,
    createdAt: instant(index),
    note: phrase(roll, 8),
  };
}

function nestedEvent(roll, index) {
  return {
    type: pick(roll, ['page_view', 'add_to_cart', 'checkout']),
    time: 1_700_000_000_000 + index * 1237,
    trace: { traceId: hex(roll, 32), spanId: hex(roll, 16), sampled: roll(2) === 0 },
    user: { id: roll(1_000_000), roles: several(1 + roll(3), () => pick(roll, english)) },
    context: {
      page: { url: `https://example.com/shop/${hex(roll, 12)}`, title: phrase(roll, 5) },
      screen: { width: 320 + roll(2000), height: 480 + roll(1000) },
    },
    items: several(1 + roll(5), () => ({
      sku: hex(roll, 12),
      quantity: 1 + roll(9),
      price: roll(100_000) / 100,
    })),
  };
}

const asciiText = (roll, id) => ({ id, text: prose(roll, english, ' ', '.', (s) => `"${s}"`) });
const cjkText = (roll, id) => ({ id, text: prose(roll, japanese, '', '。', (s) => `「${s}」`) });

/** Parsed from JSON, as rows from a file, a socket or a driver are: flat strings, none shared. */
const parsed = (make) => (index) => JSON.parse(JSON.stringify(make(dice(index), index)));

export const shapes = {
  'flat rows': parsed(flatRow),
  'nested events': parsed(nestedEvent),
  'long ASCII text': parsed(asciiText),
  'long CJK text': parsed(cjkText),
};
