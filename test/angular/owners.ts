import './testBed';
import {
  ApplicationRef,
  createEnvironmentInjector,
  EnvironmentInjector,
  NgZone,
  runInInjectionContext,
} from '@angular/core';
import { TestBed } from '@angular/core/testing';
import assert from 'node:assert/strict';
import { afterEach } from 'node:test';
import { of, throwError } from 'rxjs';
import { RetryableError } from 'rxjs-batching';

export const busy = () => throwError(() => new RetryableError('busy'));

const living = new Set();
afterEach(() => living.forEach((destroy) => destroy()));

/** Makes something for an owner that can be destroyed before the application is. */
export function owned(make) {
  const injector = createEnvironmentInjector([], TestBed.inject(EnvironmentInjector));
  const destroy = () => living.delete(destroy) && injector.destroy();
  living.add(destroy);
  return [runInInjectionContext(injector, make), destroy];
}

/** A write that notes its batches and their signals. */
export function recording(result = (items) => of(items)) {
  const write = (items, { signal }) => {
    write.batches.push(items);
    write.signals.push(signal);
    return result(items);
  };
  return Object.assign(write, { batches: [], signals: [] });
}

export const inZone = (task) => TestBed.inject(NgZone).run(task);
export const whenStable = () => TestBed.inject(ApplicationRef).whenStable();

/** `make` throws outside an injection context, and within one for each bad argument. */
export function assertChecksArguments(make, options) {
  assert.throws(() => make(of, options), /NG0203/);
  const refuses = (write, bad, message) =>
    assert.throws(() => owned(() => make(write, { ...options, ...bad })), message);
  refuses(undefined, {}, /must be a function/);
  refuses(of, { maxItems: 0 }, /maxItems must be/);
  refuses(of, { maxAge: 1 }, /unknown option 'maxAge'/);
  refuses(of, { scheduler: 1 }, /scheduler must be/);
  refuses(of, { flushOn: 1 }, /flushOn/);
}
