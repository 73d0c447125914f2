import type { ReactNode } from 'react';
import type { PromptEntry } from '../api/index.js';
import { Badge } from '../ui/index.js';
import { PRODUCTION, servedVersion, useScope } from './use-scope.js';

export function LiveBadge({ entry }: { entry: PromptEntry }): ReactNode {
  const { environment } = useScope();
  const served = servedVersion(entry, environment);
  const where = environment === PRODUCTION ? '' : ` in ${environment}`;
  if (!served) return <Badge>Not live{where}</Badge>;
  return (
    <Badge dot tone="good">
      v{served.version} is live{where}
    </Badge>
  );
}
