import {
  keepPreviousData,
  MutationCache,
  type Query,
  QueryCache,
  QueryClient,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import { hasStatus, isOutage, request } from './client.js';
import type { Input, Output, Page, ReadRoute, WriteRoute } from './types.js';

export const FOLLOW_MS = 5000;
const LONGEST_READ_MS = 60_000;
/** Events cover prompts and agents, pairs come in a new order each time, and the others do not change by themselves. */
const NOT_POLLED = /^GET \/(prompts|agents|rollouts\/pairs|me$|runs\/messages)|^POST \/(?!stats)/;
/** How long each route last took to read. */
const durations = new Map<unknown, number>();

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: (error, { queryKey }) => queryKey[0] !== 'GET /me' && noticeSignOut(error) }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  defaultOptions: {
    queries: {
      staleTime: 5000,
      // The server may well be on this machine, so the browser's idea of being offline says nothing.
      networkMode: 'always',
      retry: (failures, error) => failures < 1 && isOutage(error),
      refetchInterval: nextRead,
    },
    mutations: { networkMode: 'always' },
  },
});

/** What is on screen is read again every few seconds, and a slow read less often, so that it cannot keep the server busy. */
function nextRead(query: Pick<Query, 'queryKey' | 'state'>): number | false {
  const [route] = query.queryKey;
  const { error, data } = query.state;
  if (isOutage(error)) return FOLLOW_MS;
  if (data === undefined || NOT_POLLED.test(String(route))) return false;
  return Math.max(FOLLOW_MS, 10 * (durations.get(route) ?? 0));
}

async function read<R extends ReadRoute>(route: R, input: Input<R>, signal: AbortSignal): Promise<Output<R>> {
  const start = performance.now();
  const output = await request(route, input, AbortSignal.any([signal, AbortSignal.timeout(LONGEST_READ_MS)]));
  durations.set(route, performance.now() - start);
  return output;
}

function noticeSignOut(error: unknown): void {
  if (hasStatus(error, 401)) void queryClient.invalidateQueries({ queryKey: ['GET /me'] });
}

type ReadOptions<Data> = Pick<
  UseQueryOptions<Data>,
  'enabled' | 'refetchInterval' | 'initialData' | 'initialDataUpdatedAt' | 'placeholderData' | 'gcTime' | 'staleTime'
>;

export function readOptions<R extends ReadRoute>(route: R, input: Input<R>): UseQueryOptions<Output<R>> {
  return { queryKey: [route, input], queryFn: ({ signal }) => read(route, input, signal) };
}

export function useRead<R extends ReadRoute>(
  route: R,
  input: Input<R>,
  options?: ReadOptions<Output<R>>,
): UseQueryResult<Output<R>> {
  return useQuery({ ...readOptions(route, input), ...options });
}

type PagedRoute = { [R in ReadRoute]: Output<R> extends Page<unknown> ? R : never }[ReadRoute];

export interface Pages<P extends Page<unknown>> {
  /** The items of every page so far. */
  data: P['items'][number][] | undefined;
  pages: P[];
  error: Error | null;
  /** The items are those of the previous filter, while the new ones load. */
  outdated: boolean;
  refetch(): unknown;
  more?: { load(): unknown; busy: boolean };
}

export function usePages<R extends PagedRoute>(route: R, input: Input<R>): Pages<Output<R>> {
  const query = useInfiniteQuery({
    queryKey: [route, input, 'pages'],
    queryFn: ({ pageParam, signal }) => read(route, { limit: 50, ...input, cursor: pageParam }, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (last) => last.next ?? undefined,
    placeholderData: keepPreviousData,
  });
  const pages = query.data?.pages;
  return {
    data: pages?.flatMap((page): Output<R>['items'][number][] => page.items),
    pages: pages ?? [],
    error: query.error,
    outdated: query.isPlaceholderData,
    refetch: query.refetch,
    more: query.hasNextPage ? { load: query.fetchNextPage, busy: query.isFetchingNextPage } : undefined,
  };
}

/** A change. What is on screen is read again before it settles, after a refusal too: that often means stale data. */
export function useWrite<R extends WriteRoute>(
  route: R,
  onDone?: (result: Output<R>) => void,
): UseMutationResult<Output<R>, Error, Input<R>> {
  return useMutation({
    mutationKey: [route],
    mutationFn: (input) => request(route, input).finally(() => queryClient.invalidateQueries()),
    onSuccess: onDone,
  });
}
