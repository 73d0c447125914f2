import { Monitor, Moon, Sun } from 'lucide-react';
import { useLayoutEffect } from 'react';
import { createShelf, useShelved } from '../browser/index.js';

const preferences = createShelf<'light' | 'dark'>('localStorage', 'cuecard:');

export const THEME_CHOICES = [
  { label: 'Light theme', icon: Sun, run: () => preferences.set('theme', 'light') },
  { label: 'Dark theme', icon: Moon, run: () => preferences.set('theme', 'dark') },
  { label: 'Match the system theme', icon: Monitor, run: () => preferences.set('theme', undefined) },
];

export function useTheme(): void {
  const theme = useShelved(preferences, 'theme') ?? 'system';
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
}
