export interface EvalTables {
  cuecard_evals: { id: string; report: string };
  cuecard_eval_prompts: { name: string; eval_id: string };
  /** `run_id` and `unit` are set on a replayed row, which is deleted with the run that it copies. */
  cuecard_eval_rows: {
    eval_id: string;
    number: number;
    flipped: number;
    run_id: string | null;
    unit: string | null;
    content: string;
  };
  cuecard_eval_answers: { key: string; unit: string | null; kept_at: number; answer: string };
}
