// The machine's own browsers, headless, and unable to reach any host but 127.0.0.1.
import puppeteer from 'puppeteer-core';
import { chromiumOptions } from '../../../test/integration/support/chromium.mjs';
import { firefoxOptions } from '../../../test/integration/support/firefox.mjs';

export const launchChromium = () =>
  puppeteer.launch({ ...chromiumOptions(), defaultViewport: null });

export const launchFirefox = (preferences) =>
  puppeteer.launch({ ...firefoxOptions(preferences), defaultViewport: null });

/** Moves the live page's slider of that label. */
export const slide = (page, label, value) =>
  page.$eval(
    `input[name="${label}"]`,
    (input, to) => {
      input.value = to;
      for (const type of ['input', 'change']) input.dispatchEvent(new Event(type));
    },
    value,
  );
