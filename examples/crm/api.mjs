// A stand-in for a CRM's API, with the habits of real ones: it pages, repeats records across pages,
// and answers 429 when it is asked too often. Its contacts are generated.
import { once } from 'node:events';
import { createServer } from 'node:http';

const PAGE_SIZE = 25;
const OVERLAP = 3;
const HOUR = 3_600_000;

export async function startApi() {
  const contacts = Array.from({ length: 500 }, (_, index) => ({
    id: index + 1,
    email: `contact${index + 1}@example.com`,
    stage: 'lead',
    updated_at: new Date(Date.UTC(2025, 0, 1) + (index % 168) * HOUR).toISOString(),
  }));
  const stats = { requests: 0, refused: 0 };
  const server = createServer((request, response) => {
    if (++stats.requests % 7 === 0) {
      stats.refused++;
      return response.writeHead(429, { 'retry-after': '1' }).end();
    }
    const query = new URL(request.url, 'http://localhost').searchParams;
    const [since, before] = ['updated_since', 'updated_before'].map((name) => new Date(query.get(name)));
    const offset = Number(query.get('cursor') ?? 0);
    const matching = contacts.filter(
      ({ updated_at }) => new Date(updated_at) >= since && new Date(updated_at) < before,
    );
    const end = offset + PAGE_SIZE;
    response.end(
      JSON.stringify({
        results: matching.slice(offset, end),
        next: end < matching.length ? end - OVERLAP : null,
      }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, contacts, stats, close: () => server.close() };
}
