import type * as T from './types.js';

export interface Me {
  id: string;
  name: string;
  role: T.Role;
  store: string;
  version: string;
}

/** What to render, explain or run. */
export interface Call {
  agent?: string;
  prompt?: T.PromptReference;
  draft?: T.PromptDraft;
  input?: unknown;
  context?: Record<string, unknown>;
  domain?: string;
  framework?: string;
  history?: T.Message[];
  instructions?: string;
  output?: unknown;
  model?: string;
  source?: 'playground';
}

export interface EvalRequest {
  versions: string[];
  file?: { name: string; text: string };
  replay?: number;
  field?: string;
  model?: string;
}

type Named = { name: string };
type Noted = { note?: string };
type Versioned = Named & { version: number };

/** Routes that change nothing, each with what it takes and what it gives. */
export interface Reads {
  'GET /me': [object, Me];
  'GET /prompts': [T.PromptQuery, T.PromptPage];
  'GET /prompts/get': [Named, T.PromptEntry];
  'GET /prompts/preview-promotion': [Versioned & { label?: string }, T.PromotionPreview];
  'GET /prompts/preview-rollback': [Named & T.LabelOptions, T.MovePreview];
  'POST /prompts/pin': [{ prompt: T.PromptDraft }, Pick<T.PromptContent, 'partials'>];
  'GET /release-requests': [T.ReleaseRequestQuery, T.Page<T.ReleaseRequest>];
  'GET /log': [T.LogQuery, T.Page<T.LogEntry>];
  'GET /agents': [T.PageQuery, T.Page<T.StoredAgent>];
  'GET /agents/get': [{ id: string }, T.StoredAgent];
  'POST /render': [Call, T.Rendered];
  'POST /explain': [Call, T.Explanation];
  'GET /runs': [T.RunQuery, T.Page<T.StoredRun>];
  'GET /runs/get': [{ id: string }, T.StoredRun];
  'GET /runs/messages': [{ id: string }, { messages: T.Message[] }];
  'GET /stats': [Named & T.TimeRange, T.PromptStats];
  'GET /stats/series': [Named & T.SeriesQuery, T.SeriesPoint[]];
  'POST /stats/health': [{ names: string[] }, T.PromptHealth[]];
  'GET /rollouts': [T.RolloutQuery, T.Page<T.RolloutStatus>];
  'GET /rollouts/status': [Named & { id?: string }, T.RolloutReport];
  'GET /keys': [T.PageQuery, T.Page<T.AccessKey>];
  'GET /processes': [T.PageQuery, T.ProcessPage];
  'GET /evals': [T.EvalQuery, T.Page<T.EvalReport>];
  'GET /evals/get': [{ id: string }, T.EvalReport];
  'GET /evals/rows': [{ id: string } & T.EvalRowQuery, T.Page<T.EvalRow>];
}

export interface Writes {
  'POST /session': [{ key: string } | { token: string }, Me];
  'POST /session/end': [object, undefined];
  'POST /prompts/save': [{ prompt: T.PromptDraft } & T.SaveOptions, T.SavedVersion];
  'POST /prompts/promote': [Versioned & T.PromoteOptions, T.LabelChange];
  'POST /prompts/rollback': [Named & T.LabelOptions, T.LabelChange];
  'POST /prompts/remove-label': [Named & T.LabelOptions, T.LabelChange];
  'POST /prompts/activate': [Versioned, T.PromptVersion];
  'POST /prompts/deactivate': [Versioned, T.PromptVersion];
  'POST /release-requests': [Versioned & Noted, T.ReleaseRequest];
  'POST /release-requests/approve': [{ id: string } & T.PromoteOptions, T.ReleaseRequest];
  'POST /release-requests/decline': [{ id: string } & Noted, T.ReleaseRequest];
  'POST /runs/review': [{ id: string } & T.ReviewInput, T.StoredRun];
  'POST /rollouts/start': [Named & T.StartRollout, T.RolloutReport];
  'POST /rollouts/share': [Named & Noted & { share: number }, T.RolloutReport];
  'POST /rollouts/stop': [Named & Noted, T.RolloutReport];
  'POST /keys': [Named & { role: T.Role }, T.NewKey];
  'POST /keys/revoke': [{ id: string }, T.AccessKey];
}

export type Routes = Reads & Writes;
export type Input<R extends keyof Routes> = Routes[R][0];
export type Output<R extends keyof Routes> = Routes[R][1];
