export { outsideZone, type ZoneLike } from './outsideZone';
export { pageHidden } from './pageHidden';
