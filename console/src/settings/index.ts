export { KeysTab } from './keys-tab.js';
export { ProcessesTab } from './processes-tab.js';
export { LogTab, SettingsPage } from './settings-page.js';
