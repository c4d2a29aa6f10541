import { findProgram } from './programs.mjs';

/** How Puppeteer launches the machine's own Firefox, unable to reach any host but 127.0.0.1. */
export const firefoxOptions = (preferences) => ({
  browser: 'firefox',
  executablePath: process.env.FIREFOX ?? findProgram(['firefox-esr', 'firefox'], 'firefox-esr'),
  extraPrefsFirefox: {
    'network.dns.disabled': true,
    'network.trr.mode': 5,
    'network.proxy.type': 0,
    'network.captive-portal-service.enabled': false,
    'network.connectivity-service.enabled': false,
    'dom.push.connection.enabled': false,
    ...preferences,
  },
});
