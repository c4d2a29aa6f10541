import { findProgram } from '../../test/integration/support/programs.mjs';

/** Launch options for the machine's own Chromium, or for the browser that CHROMIUM names. */
export const launchOptions = () => ({
  executablePath:
    process.env.CHROMIUM ??
    findProgram(['chromium', 'chromium-browser', 'google-chrome'], 'chromium'),
  args: [
    '--disable-gpu',
    '--disable-quic',
    '--no-first-run',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ],
});
