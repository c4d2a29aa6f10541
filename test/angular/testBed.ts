// A TestBed that takes itself for a browser's, with a page, a network and a clock to play with.
import { changeDetection } from './mode';
import { getEventListeners } from 'node:events';
import { afterEach, beforeEach, it, mock } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { PLATFORM_ID } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { platformServerTesting, ServerTestingModule } from '@angular/platform-server/testing';
import { expect } from 'expect';
import { asyncScheduler, VirtualTimeScheduler } from 'rxjs';
import { useFakeBrowser } from '../outbox/fakeBrowser';

// The server's DOM, which TestBed renders into, replaces these.
const { Event, EventTarget, DOMException } = globalThis;
TestBed.initTestEnvironment(ServerTestingModule, platformServerTesting());

const page = new EventTarget();
const document = Object.assign(new EventTarget(), {
  defaultView: page,
  visibilityState: 'visible',
});
Object.assign(page, { document });
for (const name of ['addEventListener', 'removeEventListener'])
  globalThis[name] = page[name].bind(page);
Object.assign(globalThis, { afterEach, beforeEach, it, expect, document, DOMException });

afterEach(async () => {
  TestBed.resetTestingModule();
  await settle();
  mock.restoreAll();
});
useFakeBrowser();
beforeEach(() => {
  navigator.onLine = true;
  mock.method(console, 'warn', () => {});
  configure();
});

export function configure(...providers) {
  TestBed.configureTestingModule({
    providers: [changeDetection(), { provide: PLATFORM_ID, useValue: 'browser' }, ...providers],
  });
}

export const leavePage = () => page.dispatchEvent(new Event('pagehide'));
export const pageListeners = () => getEventListeners(page, 'pagehide').length;

export function setOnline(isOnline) {
  navigator.onLine = isOnline;
  page.dispatchEvent(new Event(isOnline ? 'online' : 'offline'));
}

/** Lets promises, IndexedDB and Web Locks do all that they can without a timer. */
export async function settle() {
  for (let turn = 0; turn < 100; turn++) await nextTurn();
}

/** Puts RxJS's timers on a virtual clock, and returns the function that lets time pass. */
export function virtualTime() {
  const clock = new VirtualTimeScheduler();
  mock.method(asyncScheduler, 'schedule', clock.schedule.bind(clock));
  mock.method(asyncScheduler, 'now', () => clock.frame);
  return async (ms = 0) => {
    const end = clock.frame + ms;
    for (await settle(); clock.actions[0]?.delay <= end; await settle()) {
      clock.maxFrames = clock.actions[0].delay;
      clock.flush();
    }
    clock.frame = end;
  };
}
