/** Well short of the depth at which the call stack ends. */
export const MAX_DEPTH = 1000;

/** About the longest string that V8 can make. */
export const MAX_LENGTH = 2 ** 29;
