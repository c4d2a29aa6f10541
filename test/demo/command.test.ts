import { readdirSync } from 'node:fs';
import { demo, endpoint, folderWith, ndjson } from './harness';

jest.setTimeout(60_000);

const samplesIn = (folder) => readdirSync(folder).filter((name) => name.startsWith('ship-ndjson'));

test('with no files it ships generated ones, prints plain text to a pipe and cleans up', async () => {
  const folder = folderWith();
  const env = { TMPDIR: folder, CI: 'true' };
  const { code, stdout, stderr } = await demo(folder, ['--generate', '2MiB'], { env }).ended;
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(/(\d{3}) read = \1 delivered \+ 0 dropped\n.* \1 rows stored/);
  expect(stdout).toContain('none lost, none duplicated');
  expect(stdout).not.toContain('\x1b');
  expect(samplesIn(folder)).toEqual([]);
});

test('a user’s endpoint gets the rows in order, in requests within both limits', async () => {
  const { url, bodies } = await endpoint();
  const folder = folderWith({ a: '\ufeff1\r\n2\r\n\r\n3\r\n"4444"\r\n5\r\n6' });
  const args = ['a', '--url', `${url}?token=secret`, '--max-rows', '2', '--max-bytes', '9B'];
  const { code, stdout } = await demo(folder, args).ended;
  expect(bodies()).toEqual(['1\n2\n', '3\n"4444"\n', '5\n6\n']);
  expect(stdout).toContain('The endpoint accepted every row: 6.');
  expect(stdout).not.toMatch(/none lost|secret/);
  expect(code).toBe(0);
});

test('a user’s endpoint gets the given headers', async () => {
  const { url, requests } = await endpoint();
  const headers = ['--header', 'Authorization: Basic a:b', '--header', 'Content-Type: text/plain'];
  await demo(folderWith({ a: '1' }), ['a', '--url', url, ...headers]).ended;
  expect(requests).toMatchObject([
    { headers: { authorization: 'Basic a:b', 'content-type': 'text/plain' } },
  ]);
});

test('bad lines and unreadable files are reported, the rest arrives and the exit code is 1', async () => {
  const folder = folderWith({ a: '1\n\x1b[2J\n"12345678"\n"1234567"\n', b: '5\n' });
  const args = ['a', 'missing', '.', 'b', '--max-bytes', '10B'];
  const { code, stdout, stderr } = await demo(folder, args).ended;
  expect(stderr.trim().split('\n').sort()).toEqual([
    '.: illegal operation on a directory',
    expect.stringMatching(/^a:2: not JSON/),
    'a:3: a row of 10 bytes and its newline do not fit in a request of 10 (--max-bytes)',
    'missing: no such file or directory',
  ]);
  expect(stderr).not.toContain('\x1b');
  expect(stdout).toContain('The endpoint has the 3 delivered rows: none lost, none duplicated.');
  expect(stdout).toContain('3 of 4 files did not arrive in full.');
  expect(code).toBe(1);
});

test('a file that is one JSON array is said not to be NDJSON, and nothing is sent', async () => {
  const { url, bodies } = await endpoint();
  const folder = folderWith({ a: '[{"id":1},{"id":2}]\n' });
  const { code, stderr } = await demo(folder, ['a', '--url', url]).ended;
  expect(stderr).toMatch(/^a: the file is one JSON array, not NDJSON; .*\n$/);
  expect(bodies()).toEqual([]);
  expect(code).toBe(1);
});

test('a refused request is reported with its lines, and ends that file', async () => {
  const { url, bodies } = await endpoint((response, number) =>
    number === 2 ? response.writeHead(400).end('no such field') : response.end(),
  );
  const args = ['a', '--url', url, '--max-rows', '2'];
  const { code, stdout, stderr } = await demo(folderWith({ a: ndjson(10) }), args).ended;
  expect(bodies()).toEqual([ndjson(2), ndjson(2, 3)]);
  expect(stderr).toBe('a:3-4: HTTP 400: no such field\n');
  expect(stdout).toMatch(/a +2 delivered +2 lines reported; nothing sent after line 4\n/);
  expect(code).toBe(1);
});

test('with --faults no row is lost or stored twice', async () => {
  const args = ['a', '--faults', '--max-rows', '6'];
  const { code, stdout } = await demo(folderWith({ a: ndjson(30) }), args).ended;
  expect(stdout).toContain('1 throttled, 1 accepted in part, 1 hung');
  expect(stdout).toContain('known by key and not stored again');
  expect(stdout).toContain('The endpoint has the 30 delivered rows: none lost, none duplicated.');
  expect(code).toBe(0);
});

test('with --faults the limit on a request falls midway, and the rows arrive in smaller ones', async () => {
  const args = ['a', '--faults', '--max-bytes', '200B', '--concurrency', 'auto', '--rate', '50'];
  const { code, stdout } = await demo(folderWith({ a: ndjson(40, 10) }), args).ended;
  expect(stdout).toMatch(/ [1-9]\d* over its limits[^]*its limit on a request to 50 B, midway/);
  expect(stdout).toMatch(/limit +\d+ at a time \(auto\), 50 requests a second/);
  expect(stdout).toContain('The endpoint has the 40 delivered rows: none lost, none duplicated.');
  expect(code).toBe(0);
});

test('with --faults a request of one row is never accepted in part', async () => {
  const { code, stdout } = await demo(folderWith({ a: '1' }), ['a', '--faults']).ended;
  expect(stdout).toContain('The endpoint has the 1 delivered row: none lost, none duplicated.');
  expect(code).toBe(0);
});

describe('Ctrl-C', () => {
  async function interruptedInSecondRequest() {
    let hold;
    const held = new Promise((resolve) => (hold = resolve));
    const server = await endpoint((response, number) =>
      number === 2 ? hold(response) : response.end(),
    );
    const args = ['a', '--url', server.url, '--max-rows', '10'];
    const run = demo(folderWith({ a: ndjson(1000) }), args);
    const response = await held;
    run.ctrlC();
    await run.says('Stopping');
    return { ...server, ...run, response };
  }

  test('stops reading, delivers what is held and says up to which line', async () => {
    const { response, ended, bodies } = await interruptedInSecondRequest();
    response.end();
    const { code, stdout, stderr } = await ended;
    const rows = Number(/nothing sent after line (\d+)/.exec(stdout)[1]);
    expect(rows).toBeLessThanOrEqual(31);
    expect(bodies().join('')).toBe(ndjson(rows));
    expect(stdout).toContain(`= ${rows} delivered`);
    expect({ code, stderr }).toEqual({ code: 130, stderr: '' });
  });

  test('pressed again, gives up on a hung request and names its lines', async () => {
    const { ctrlC, ended } = await interruptedInSecondRequest();
    // A press that follows the first too closely is taken for npm's echo of it.
    const pressing = setInterval(() => void Promise.resolve().then(ctrlC).catch(Boolean), 50);
    const { code, stdout, stderr } = await ended.finally(() => clearInterval(pressing));
    expect(stderr).toBe('a:11-20: sent, but the endpoint did not answer\n');
    expect(stdout).toContain('10 delivered + 10 sent without an answer');
    expect(stdout).toContain('nothing sent after line 20');
    expect(code).toBe(130);
  });

  test('spares the demo’s own endpoint, so that the ledger is still checked', async () => {
    const run = demo(folderWith({ a: ndjson(5000) }), ['a', '--max-rows', '1']);
    await run.says('Shipping');
    run.ctrlC();
    const { code, stdout } = await run.ended;
    expect(stdout).toContain('none lost, none duplicated');
    expect(stdout).toContain('1 of 1 file did not arrive in full.');
    expect(code).toBe(130);
  });

  test('while files are being generated leaves none behind', async () => {
    const folder = folderWith();
    const run = demo(folder, [], { env: { TMPDIR: folder } });
    await run.says('Generating');
    run.ctrlC();
    expect(await run.ended).toMatchObject({ code: 130, stderr: 'Stopped. Nothing was sent.\n' });
    expect(samplesIn(folder)).toEqual([]);
  });
});

describe('--stock', () => {
  test('is said to finish when it does', async () => {
    const { code, stdout } = await demo(folderWith({ a: ndjson(5) }), ['a', '--stock']).ended;
    expect(stdout).toMatch(/5 read, 5 delivered\n.*5 rows stored[^]*Stock RxJS finished: /);
    expect(code).toBe(0);
  });

  test('has its requests refused when a count of rows passes the byte limit', async () => {
    const args = ['a', '--stock', '--max-bytes', '20B'];
    const { code, stdout, stderr } = await demo(folderWith({ a: ndjson(5) }), args).ended;
    expect(stderr).toMatch(/^a:1-5: HTTP 413: /);
    expect(stdout).toContain('Stock RxJS finished with 1 problem.');
    expect(code).toBe(1);
  });

  test('is said to crash when it runs out of heap', async () => {
    const folder = folderWith({ a: `"${'x'.repeat(100_000)}"\n`.repeat(600) });
    const { code, stdout } = await demo(folder, ['a', '--stock'], { heapMiB: 32 }).ended;
    expect(stdout).toContain('Stock RxJS crashed: JavaScript heap out of memory.');
    expect(code).toBe(1);
  });
});

test('--help exits with 0, and a bad option with 2', async () => {
  const [help, bad] = await Promise.all(
    ['--help', '--nope'].map((flag) => demo(folderWith(), [flag]).ended),
  );
  expect(help).toMatchObject({ code: 0, stdout: expect.stringContaining('--budget SIZE') });
  expect(bad).toMatchObject({ code: 2, stderr: expect.stringContaining("option '--nope'") });
});
