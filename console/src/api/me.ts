import { createContext, use } from 'react';
import type { Me } from './types.js';

export const MeContext = createContext<Me | undefined>(undefined);

/** Who is signed in. Every page is drawn inside the shell, which has made sure that someone is. */
export function useMe(): Me {
  return use(MeContext) as Me;
}

export function useIsAdmin(): boolean {
  return useMe().role === 'admin';
}
