import type { ReactNode } from 'react';
import { Navigate, Route, Routes } from 'react-router';
import { page } from './browser/index.js';
import { PromptsPage } from './prompts/index.js';
import { NotFoundPage, Shell, SignInLink, useTheme } from './shell/index.js';

const runs = () => import('./runs/index.js');
const evals = () => import('./evals/index.js');
const settings = () => import('./settings/index.js');

const routes = (
  <Routes>
    <Route path="sign-in" element={<SignInLink />} />
    <Route element={<Shell />}>
      <Route index element={<PromptsPage />} />
      <Route path="prompt/*" element={page(() => import('./prompt/index.js'), 'PromptRoutes')} />
      <Route path="releases" element={page(() => import('./releases/index.js'), 'ReleasesPage')} />
      <Route path="agents" element={page(() => import('./agents/index.js'), 'AgentsPage')} />
      <Route path="runs" element={page(runs, 'RunsPage')} />
      <Route path="runs/:id" element={page(runs, 'RunPage')} />
      <Route path="review" element={page(runs, 'ReviewPage')} />
      <Route path="rollouts" element={page(() => import('./rollouts/index.js'), 'RolloutsPage')} />
      <Route path="evals" element={page(evals, 'EvalsPage')} />
      <Route path="evals/:id" element={page(evals, 'EvalPage')} />
      <Route path="settings" element={page(settings, 'SettingsPage')}>
        <Route index element={<Navigate to="log" replace />} />
        <Route path="log" element={page(settings, 'LogTab')} />
        <Route path="keys" element={page(settings, 'KeysTab')} />
        <Route path="processes" element={page(settings, 'ProcessesTab')} />
      </Route>
      <Route path="*" element={<NotFoundPage />} />
    </Route>
  </Routes>
);

export function App(): ReactNode {
  useTheme();
  return routes;
}
