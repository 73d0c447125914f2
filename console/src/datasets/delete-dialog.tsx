import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useState } from 'react';
import { useNavigate } from 'react-router';
import { type DatasetRevision, queryClient, request } from '../api/index.js';
import { FormDialog, toast, toastError } from '../ui/index.js';
import { count } from '../wording/index.js';

/** The store keeps nothing of a deleted dataset, so Undo works from a copy that is read just before. */
export function DeleteDialog({ dataset, onClose }: { dataset: DatasetRevision; onClose(): void }): ReactNode {
  const [{ name, revision, rowCount }] = useState(dataset);
  const navigate = useNavigate();
  const write = useMutation({
    async mutationFn() {
      const copy = await request('GET /datasets/export', { name: `${name}@${revision}` });
      await request('POST /datasets/remove', { name, expectedRevision: revision });
      const undo = (): Promise<void> =>
        request('POST /datasets/add', { name, file: { name: copy.name, text: copy.text }, note: 'Put back' }).then(
          () => queryClient.invalidateQueries(),
          toastError,
        );
      toast(`Deleted ${name}`, copy.rowCount > 0 ? undo : undefined);
      navigate('/evals/datasets', { replace: true });
    },
    onSettled: () => queryClient.invalidateQueries(),
  });
  return (
    <FormDialog
      danger
      title={`Delete ${name}?`}
      description={`It has ${count(rowCount, 'row')}. Undo can bring those back for a moment, but not its earlier revisions. Evals that ran on it stay.`}
      action="Delete the dataset"
      write={write}
      onSubmit={write.mutate}
      onClose={onClose}
    />
  );
}
