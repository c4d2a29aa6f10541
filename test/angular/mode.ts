import '@angular/compiler';
import * as core from '@angular/core';

export const hasZone = 'Zone' in globalThis;

const api = { ...core };
export const changeDetection = hasZone
  ? api.provideZoneChangeDetection
  : (api.provideZonelessChangeDetection ?? api.provideExperimentalZonelessChangeDetection);
