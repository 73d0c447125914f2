import './styles/index.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { BrowserRouter } from 'react-router';
import { queryClient, readOptions } from './api/index.js';
import { App, loadCode } from './app.js';
import { Toasts } from './ui/index.js';

// Once React has shown a fallback it keeps it for 300 ms, so the first page's code is fetched before drawing.
void queryClient.prefetchQuery(readOptions('GET /me', {}));
void loadCode(location.pathname).then(() =>
  createRoot(document.getElementById('root') as HTMLElement).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <BrowserRouter>
          <App />
          <Toasts />
        </BrowserRouter>
      </QueryClientProvider>
    </StrictMode>,
  ),
);
