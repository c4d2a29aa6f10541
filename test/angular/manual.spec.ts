// Runs each sample of docs/angular.md as it is printed, under the faults that the page names.
import { configure, leavePage, setOnline, settle, virtualTime } from './testBed';
import assert from 'node:assert/strict';
import { mock, test } from 'node:test';
import {
  HttpClient,
  provideHttpClient,
  withInterceptors,
  withNoXsrfProtection,
} from '@angular/common/http';
import { HttpTestingController, provideHttpClientTesting } from '@angular/common/http/testing';
import { inject } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { Actions, createEffect, provideEffects } from '@ngrx/effects';
import { provideStore, Store } from '@ngrx/store';
import { map, mergeMap } from 'rxjs';
import { TestScheduler } from 'rxjs/testing';
import { save } from 'manual/actions';
import { Autosave } from 'manual/autosave';
import { batchUsers } from 'manual/batchusers';
import { injectPrices } from 'manual/injectprices';
import { Notebook } from 'manual/notebook';
import { saveTodos } from 'manual/savetodos';
import { Session } from 'manual/session';
import { Telemetry } from 'manual/telemetry';
import { Users } from 'manual/users';
import 'manual/testing';
import { inZone, whenStable } from './owners';

const addToken = (request, next) =>
  next(request.clone({ setHeaders: { token: inject(Session).login()?.token ?? '' } }));

/** Starts an application, on the IndexedDB that any earlier one of the test has left. */
function start({ interceptors = [addToken], providers = [], userId = 'A' } = {}) {
  TestBed.resetTestingModule();
  // The DOM that TestBed has here cannot be asked for cookies.
  const http = provideHttpClient(withInterceptors(interceptors), withNoXsrfProtection());
  configure(http, provideHttpClientTesting(), ...providers);
  logIn(userId);
}

/** A new queue makes its effect a moment later, and until then `whenStable` has none to wait for. */
const untilOpening = () => settle().then(whenStable);

const logIn = (userId) => TestBed.inject(Session).login.set(userId && { userId, token: userId });
/** The requests since it was last called, but for those that were aborted. */
const requests = () =>
  TestBed.inject(HttpTestingController)
    .match(() => true)
    .filter(({ cancelled }) => !cancelled);

function theRequest() {
  const all = requests();
  assert.equal(all.length, 1);
  return all[0];
}

const answer = (request, status) => request.flush(null, { status, statusText: 'as asked' });

/** What a call has heard so far. */
function hear(answer$) {
  const heard = [];
  answer$.subscribe({
    next: (it) => heard.push(it),
    error: (it) => heard.push(it.status ?? it.code),
  });
  return heard;
}

test('lookups share a request, which ends with its last caller, or after 30 s', async () => {
  const pass = virtualTime();
  start();
  const { loader } = TestBed.inject(Users);
  const callers = [1, 2, 1].map((id) => loader.load(id).subscribe());
  await pass();
  const left = theRequest();
  assert.equal(left.request.urlWithParams, '/api/users?id=1&id=2');
  assert.deepEqual(
    callers.map((caller) => (caller.unsubscribe(), left.cancelled)),
    [false, false, true],
  );

  const heard = hear(loader.load(1));
  await pass(29_999);
  assert.deepEqual(heard, []);
  await pass(1);
  assert.deepEqual(heard, ['timeout']);
});

test('the interceptor answers though a later one waits for a GET that is batched too', async () => {
  const pass = virtualTime();
  const tokenByGet = (request, next) =>
    request.params.get('id') === '99'
      ? next(request)
      : inject(HttpClient)
          .get('/api/users/99')
          .pipe(mergeMap(() => next(request)));
  start({ interceptors: [batchUsers, tokenByGet] });
  const get = (id) => hear(TestBed.inject(HttpClient).get(`/api/users/${id}`));
  const heard = [get(1), get(2)];
  for (const [query, id] of [
    ['id=99', 99],
    ['id=1&id=2', 1],
  ]) {
    await pass();
    const request = theRequest();
    assert.equal(request.request.urlWithParams, `/api/users?${query}`);
    request.flush([{ id }]);
  }
  await pass();
  assert.deepEqual(heard, [[{ id: 1 }], [404]]);
});

test('an edit is pending through a failure and a hung request, until "Save now" saves it', async () => {
  const pass = virtualTime();
  start();
  const { edits, isSaved } = TestBed.inject(Autosave);
  edits.add(['name', 'a']);
  edits.add(['name', 'ab']);
  assert.equal(isSaved(), false);
  await pass(2000);
  answer(theRequest(), 500);
  await pass(1000);
  assert.deepEqual([isSaved(), edits.error().status], [false, 500]);

  const hung = theRequest();
  await pass(31_000);
  assert.deepEqual([hung.cancelled, isSaved(), edits.error().code], [true, false, 'timeout']);
  answer(theRequest(), 503);
  edits.flush();
  await pass();
  const last = theRequest();
  assert.deepEqual(last.request.body, { name: 'ab' });
  answer(last, 204);
  await pass(100);
  assert.deepEqual([isSaved(), edits.error()], [true, undefined]);
});

test('an edit of 70 kB during a slow save is saved at the next visit, and lands last', async () => {
  const pass = virtualTime();
  const long = 'x'.repeat(70_000);
  start();
  TestBed.inject(Autosave).edits.add(['name', 'a']);
  await pass(2000);
  theRequest();
  TestBed.inject(Autosave).edits.add(['name', long]);
  leavePage();
  await settle();

  start();
  const { isSaved } = TestBed.inject(Autosave);
  await untilOpening();
  const profile = {};
  for (let round = 0; round < 3; round++) {
    await pass(2000);
    for (const request of requests()) {
      Object.assign(profile, request.request.body);
      answer(request, 204);
    }
  }
  assert.deepEqual([profile.name === long, isSaved()], [true, true]);
});

test('a refused edit is not saved until a newer one of its field is', async () => {
  const pass = virtualTime();
  start();
  const { edits, isSaved } = TestBed.inject(Autosave);
  for (const status of [422, 204]) {
    edits.add(['name', `${status}`]);
    await pass(2000);
    answer(theRequest(), status);
    await pass(2000);
    assert.equal(isSaved(), status === 204);
  }
});

test('an edit that is made with nobody signed in is not called saved', () => {
  start({ userId: null });
  const { edits, isSaved } = TestBed.inject(Autosave);
  edits.add(['name', 'a']);
  assert.deepEqual([isSaved(), edits.error().code], [false, 'closed']);
  logIn('A');
  assert.equal(edits.error(), undefined);
});

test('edits made offline wait for their user, and never go out with the next one’s token', async () => {
  const pass = virtualTime();
  start();
  const { notes } = TestBed.inject(Notebook);
  const sentAs = async (userId) => {
    logIn(userId);
    setOnline(true);
    await whenStable();
    await pass(2000);
    return requests().map(({ request }) => [request.headers.get('token'), request.body]);
  };
  setOnline(false);
  notes.add({ id: 'a' });
  await pass(2000);
  assert.deepEqual(await sentAs('B'), []);
  assert.deepEqual(await sentAs(undefined), []);
  assert.deepEqual(hear(notes.add({ id: 'nobody’s' })), ['closed']);
  assert.deepEqual(await sentAs('A'), [['A', [{ id: 'a' }]]]);
});

test('a refused note is set aside alone, outlives a reload and a 401, and can be retried', async () => {
  const pass = virtualTime();
  const kept = [];
  async function serve(statusOf) {
    for (let round = 0; round < 8; round++) {
      await pass(1000);
      for (const request of requests()) {
        const ids = request.request.body.map(({ id }) => id);
        if (statusOf(ids) === 204) kept.push(...ids);
        answer(request, statusOf(ids));
      }
    }
  }
  start();
  for (const id of ['a', 'bad', 'c']) TestBed.inject(Notebook).notes.add({ id });
  await serve((ids) => (ids.includes('bad') ? 422 : 204));
  TestBed.inject(Notebook).notes.add({ id: 'd' });
  await serve(() => 401);

  start();
  const { notes } = TestBed.inject(Notebook);
  const states = () => notes.entries().map(({ item, state }) => `${item.id} ${state}`);
  states();
  await untilOpening();
  await pass(100);
  assert.deepEqual(states(), ['bad failed', 'd pending']);
  await serve(() => 204);
  notes.retry(notes.entries()[0].id);
  await serve(() => 204);
  assert.deepEqual([kept, states()], [['a', 'c', 'd', 'bad'], []]);
});

test('the effect answers each action, through a hung request and more errors than NgRx forgives', async () => {
  const pass = virtualTime();
  const effects = { save: createEffect(saveTodos, { functional: true }) };
  start({ providers: [provideStore(), provideEffects(effects)] });
  const heard = [];
  TestBed.inject(Actions).subscribe(({ type, id }) => id && heard.push(`${type} ${id}`));
  const dispatch = (id) => TestBed.inject(Store).dispatch(save({ todo: { id } }));
  for (let id = 1; id <= 11; id++) {
    dispatch(id);
    await pass();
    answer(theRequest(), 400);
  }
  dispatch(12);
  dispatch(13);
  await pass(31_000);
  answer(theRequest(), 204);
  await pass();
  const failures = Array.from({ length: 11 }, (_, at) => `saveFailed ${at + 1}`);
  assert.deepEqual(heard, [...failures, 'saved 12', 'saved 13']);
});

test('the prices change once a frame, and a tab without frames keeps each symbol’s newest', () => {
  const seen = [];
  const scheduler = new TestScheduler(assert.deepEqual);
  scheduler.run(({ animate, cold }) => {
    animate('           ----x 10s x');
    const ticks$ = cold(`abc-- ${'ab'.repeat(4000)}c`).pipe(
      map((letter, at) => [letter === 'b' ? 'Y' : 'X', at]),
    );
    const prices = TestBed.runInInjectionContext(() => injectPrices(ticks$));
    for (const frame of [3, 5, 10_000, 10_006])
      scheduler.schedule(() => seen.push(Object.fromEntries(prices())), frame);
  });
  assert.deepEqual(seen, [{}, { X: 2, Y: 1 }, { X: 2, Y: 1 }, { X: 8003, Y: 8002 }]);
});

test('telemetry leaves the app stable through 503s, arrives after a reload, and can be cleared', async () => {
  const pass = virtualTime();
  let status = 503;
  const received = [];
  const fetch = mock.method(globalThis, 'fetch', async (_, { body }) => {
    if (status === 204) received.push(...JSON.parse(body));
    return new Response(null, { status });
  });
  start();
  const { events } = TestBed.inject(Telemetry);
  const record = (name) => inZone(() => events.add({ name }));
  record('withdrawn');
  await pass(100);
  events.clear();
  record('kept');
  await pass(20_000);
  await whenStable();
  assert.ok(fetch.mock.callCount() > 3);

  start();
  status = 204;
  TestBed.inject(Telemetry);
  await pass(10_000);
  assert.deepEqual(received, [{ name: 'kept' }]);
});
