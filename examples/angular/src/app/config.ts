import {
  type ApplicationConfig,
  provideZoneChangeDetection,
  provideZonelessChangeDetection,
} from '@angular/core';

/** The same code runs both ways; the build's `zone` configuration adds zone.js. */
export const usesZone = 'Zone' in globalThis;

export const config: ApplicationConfig = {
  providers: [usesZone ? provideZoneChangeDetection() : provideZonelessChangeDetection()],
};
