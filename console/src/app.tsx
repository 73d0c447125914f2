import { type ComponentType, lazy, type ReactNode } from 'react';
import { Navigate, Route, Routes } from 'react-router';
import { PromptsPage } from './prompts/index.js';
import { NotFoundPage, Shell, SignInLink, useTheme } from './shell/index.js';

/** A page whose code is fetched when it is first shown. */
function page<Name extends string>(load: () => Promise<Record<NoInfer<Name>, ComponentType>>, name: Name): ReactNode {
  const Page = lazy<ComponentType>(async () => ({ default: (await load())[name] }));
  return <Page />;
}

const runs = () => import('./runs/index.js');
const rollouts = () => import('./rollouts/index.js');
const evals = () => import('./evals/index.js');
const settings = () => import('./settings/index.js');

const routes = (
  <Routes>
    <Route path="sign-in" element={<SignInLink />} />
    <Route element={<Shell />}>
      <Route index element={<PromptsPage />} />
      <Route path="prompt" element={page(() => import('./prompt/index.js'), 'PromptPage')}>
        <Route index element={page(() => import('./editor/index.js'), 'EditorTab')} />
        <Route path="playground" element={page(() => import('./playground/index.js'), 'PlaygroundTab')} />
        <Route path="history" element={page(() => import('./history/index.js'), 'HistoryTab')} />
        <Route path="rollout" element={page(rollouts, 'RolloutTab')} />
        <Route path="metrics" element={page(() => import('./metrics/index.js'), 'MetricsTab')} />
      </Route>
      <Route path="releases" element={page(() => import('./releases/index.js'), 'ReleasesPage')} />
      <Route path="agents" element={page(() => import('./agents/index.js'), 'AgentsPage')} />
      <Route path="runs" element={page(runs, 'RunsPage')} />
      <Route path="runs/:id" element={page(runs, 'RunPage')} />
      <Route path="review" element={page(runs, 'ReviewPage')} />
      <Route path="rollouts" element={page(rollouts, 'RolloutsPage')} />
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
