export { download } from './download.js';
export { MOD, useHotkeys } from './hotkeys.js';
export { page } from './lazy-page.js';
export { useSettled } from './settled.js';
export { createShelf, useSetting, useShelved } from './stored.js';
export { useView } from './view.js';
