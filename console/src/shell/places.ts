import { Activity, Bot, Coins, FileText, FlaskConical, Inbox, Rocket, Settings, Split } from 'lucide-react';

/** The console's main pages. `g` and then `key` goes to one; `also` starts the paths of the pages below it. */
export const PLACES = [
  { label: 'Prompts', to: '/', also: '/prompt', icon: FileText, key: 'p' },
  { label: 'Agents', to: '/agents', icon: Bot, key: 'a' },
  { label: 'Runs', to: '/runs', also: '/session', icon: Activity, key: 'r' },
  { label: 'Review', to: '/review', icon: Inbox, key: 'v' },
  { label: 'Releases', to: '/releases', icon: Rocket, key: 'l' },
  { label: 'Rollouts', to: '/rollouts', icon: Split, key: 'o' },
  { label: 'Evals', to: '/evals', icon: FlaskConical, key: 'e' },
  { label: 'Costs', to: '/costs', icon: Coins, key: 'c' },
  { label: 'Settings', to: '/settings', icon: Settings, key: 's' },
];

export const SETTINGS_TABS = [
  ['Change log', '/settings/log'],
  ['Keys', '/settings/keys'],
  ['Processes', '/settings/processes'],
] as const;
