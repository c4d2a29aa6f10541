// A `send` for each client, as its own documentation would have it written.
import axios from 'axios';
import got from 'got';
import ky from 'ky';
import nodeFetch from 'node-fetch';
import nodeFetch2 from 'node-fetch-2';
import { Agent, interceptors, request } from 'undici';

const headers = { authorization: 'secret-token' };
const post = (body, signal) => ({ method: 'POST', headers, body, signal });
const following = new Agent().compose(interceptors.redirect({ maxRedirections: 1 }));
const throwing = new Agent().compose(interceptors.responseError());

export const clients = {
  fetch: (url, ...rest) => fetch(url, post(...rest)),
  axios: (url, body, signal) => axios.post(url, body, { headers, signal, proxy: false }),
  'axios that never throws': (url, body, signal) =>
    axios.post(url, body, { headers, signal, proxy: false, validateStatus: null }),
  ky: (url, ...rest) => ky(url, post(...rest)),
  got: (url, ...rest) => got(url, post(...rest)),
  'got that never throws': (url, ...rest) => got(url, { ...post(...rest), throwHttpErrors: false }),
  undici: (url, ...rest) => request(url, post(...rest)),
  'undici that follows': (url, ...rest) =>
    request(url, { ...post(...rest), dispatcher: following }),
  'undici that throws': (url, ...rest) => request(url, { ...post(...rest), dispatcher: throwing }),
  'node-fetch': (url, ...rest) => nodeFetch(url, post(...rest)),
  'node-fetch 2': (url, ...rest) => nodeFetch2(url, post(...rest)),
};
