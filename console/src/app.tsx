import type { ReactNode } from 'react';
import { createRoutesFromElements, matchRoutes, Navigate, Route, useRoutes } from 'react-router';
import { page } from './browser/index.js';
import { PromptsPage } from './prompts/index.js';
import { NotFoundPage, Shell, SignInLink, useTheme } from './shell/index.js';

const prompt = () => import('./prompt/index.js');
const runs = () => import('./runs/index.js');
const rollouts = () => import('./rollouts/index.js');
const evals = () => import('./evals/index.js');
const datasets = () => import('./datasets/index.js');
const settings = () => import('./settings/index.js');

const routes = createRoutesFromElements(
  <>
    <Route path="sign-in" element={<SignInLink />} />
    <Route element={<Shell />}>
      <Route index element={<PromptsPage />} />
      <Route path="prompt" {...page(prompt, 'PromptPage')}>
        <Route index {...page(() => import('./editor/index.js'), 'EditorTab')} />
        <Route path="playground" {...page(() => import('./playground/index.js'), 'PlaygroundTab')} />
        <Route path="evals" {...page(evals, 'EvalsTab')} />
        <Route path="improve" {...page(() => import('./improve/index.js'), 'ImproveTab')} />
        <Route path="judges" {...page(() => import('./judges/index.js'), 'JudgesTab')} />
        <Route path="included" {...page(() => import('./partials/index.js'), 'IncludedTab')} />
        <Route path="history" {...page(prompt, 'HistoryTab')} />
        <Route path="rollout" {...page(rollouts, 'RolloutTab')} />
        <Route path="metrics" {...page(() => import('./metrics/index.js'), 'MetricsTab')} />
      </Route>
      <Route path="releases" {...page(() => import('./releases/index.js'), 'ReleasesPage')} />
      <Route path="agents" {...page(() => import('./agents/index.js'), 'AgentsPage')} />
      <Route path="agents/edit" {...page(() => import('./agent-editor/index.js'), 'EditAgentPage')} />
      <Route path="runs" {...page(runs, 'RunsPage')} />
      <Route path="runs/:id" {...page(runs, 'RunPage')} />
      <Route path="session" {...page(() => import('./sessions/index.js'), 'SessionPage')} />
      <Route path="costs" {...page(() => import('./costs/index.js'), 'CostsPage')} />
      <Route path="review" {...page(runs, 'ReviewPage')} />
      <Route path="rollouts" {...page(rollouts, 'RolloutsPage')} />
      <Route path="evals" {...page(evals, 'EvalsPage')} />
      <Route path="evals/datasets" {...page(datasets, 'DatasetsPage')} />
      <Route path="evals/dataset" {...page(datasets, 'DatasetPage')} />
      <Route path="evals/:id" {...page(evals, 'EvalPage')} />
      <Route path="settings" {...page(settings, 'SettingsPage')}>
        <Route index element={<Navigate to="log" replace />} />
        <Route path="log" {...page(settings, 'LogTab')} />
        <Route path="keys" {...page(settings, 'KeysTab')} />
        <Route path="processes" {...page(settings, 'ProcessesTab')} />
      </Route>
      <Route path="*" element={<NotFoundPage />} />
    </Route>
  </>,
);

/** Fetches all the code for an address at once. A page whose code did not arrive tries again, and says so itself. */
export function loadCode(path: string): Promise<unknown> {
  return Promise.allSettled((matchRoutes(routes, path) ?? []).map(({ route }) => route.handle?.()));
}

export function App(): ReactNode {
  useTheme();
  return useRoutes(routes);
}
