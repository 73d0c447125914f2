import { CircleAlert, Compass } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { Button, Empty, LinkButton, Page } from '../ui/index.js';

export function NotFoundPage(): ReactNode {
  return (
    <Page title="Page not found">
      <Empty
        icon={Compass}
        title="There is no page at this address"
        action={<LinkButton to="/">Go to the prompts</LinkButton>}
      >
        The link may be mistyped or cut short.
      </Empty>
    </Page>
  );
}

interface Props {
  /** Going to another place tries again. */
  place: string;
  children: ReactNode;
}

/** Keeps the navigation working when a page cannot be drawn, as when an upgrade has replaced its code. */
export class CrashBoundary extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override componentDidUpdate({ place }: Props): void {
    if (this.state.error && place !== this.props.place) this.setState({ error: undefined });
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Empty
        icon={CircleAlert}
        title="This page could not be shown"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        Reloading usually helps, and keeps your drafts. ({this.state.error.message})
      </Empty>
    );
  }
}
