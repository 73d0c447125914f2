import type { ReactNode } from 'react';
import { Route, Routes } from 'react-router';
import { page } from '../browser/index.js';
import { EditorTab } from '../editor/index.js';
import { HistoryTab } from '../history/index.js';
import { PlaygroundTab } from '../playground/index.js';
import { NotFoundPage } from '../shell/index.js';
import { PromptPage } from './prompt-page.js';

/** The tabs that people move between while editing come together. Those with charts come when asked for. */
const routes = (
  <Routes>
    <Route element={<PromptPage />}>
      <Route index element={<EditorTab />} />
      <Route path="playground" element={<PlaygroundTab />} />
      <Route path="history" element={<HistoryTab />} />
      <Route path="rollout" element={page(() => import('../rollouts/index.js'), 'RolloutTab')} />
      <Route path="metrics" element={page(() => import('../metrics/index.js'), 'MetricsTab')} />
    </Route>
    <Route path="*" element={<NotFoundPage />} />
  </Routes>
);

export function PromptRoutes(): ReactNode {
  return routes;
}
