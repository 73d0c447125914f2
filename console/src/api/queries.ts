import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import { ApiError, hasStatus, request } from './client.js';
import type { Input, Output, Page, ReadRoute, WriteRoute } from './types.js';

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: (error, { queryKey }) => queryKey[0] !== 'GET /me' && noticeSignOut(error) }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  defaultOptions: {
    queries: {
      staleTime: 5000,
      // The server may well be on this machine, so the browser's idea of being offline says nothing.
      networkMode: 'always',
      retry: (failures, error) =>
        failures < 1 && error instanceof ApiError && (error.status === 0 || error.status >= 500),
    },
    mutations: { networkMode: 'always' },
  },
});

function noticeSignOut(error: unknown): void {
  if (hasStatus(error, 401)) void queryClient.invalidateQueries({ queryKey: ['GET /me'] });
}

type ReadOptions<Data> = Pick<
  UseQueryOptions<Data>,
  'enabled' | 'refetchInterval' | 'placeholderData' | 'gcTime' | 'staleTime'
>;

export function readOptions<R extends ReadRoute>(route: R, input: Input<R>): UseQueryOptions<Output<R>> {
  return { queryKey: [route, input], queryFn: ({ signal }) => request(route, input, signal) };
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

export function usePages<R extends PagedRoute>(route: R, input: Input<R>, refetchInterval?: number): Pages<Output<R>> {
  const query = useInfiniteQuery({
    queryKey: [route, input, 'pages'],
    queryFn: ({ pageParam, signal }) => request(route, { limit: 50, ...input, cursor: pageParam }, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (last) => last.next ?? undefined,
    placeholderData: keepPreviousData,
    refetchInterval,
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
