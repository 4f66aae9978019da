// Stand-ins for four chat services, written from their own documentation. Each refuses what that
// says is refused, and keeps the text that a reader would see.
import * as z from 'zod';

export interface Answer {
  status: number;
  body?: string;
  /** The text that was posted, if any was. */
  shown?: string;
  /** The parts of it in which the service looks for mentions, links and markup. */
  parsed?: string;
}

type Service = (json: unknown, request: { url: URL; bytes: number; userAgent: string }) => Answer;

const outsideCode = (text: string): string => text.replace(/```[^]*?```/g, '');

const slackMessage = z.object({
  text: z.string().min(1).max(40_000),
  mrkdwn: z.boolean().default(true),
  blocks: z
    .array(
      z.strictObject({
        type: z.literal('section'),
        text: z.strictObject({
          type: z.enum(['plain_text', 'mrkdwn']),
          text: z.string().min(1).max(3000),
          emoji: z.boolean().optional(),
        }),
      }),
    )
    .max(50)
    .default([]),
});

const slack: Service = (json) => {
  const { data } = slackMessage.safeParse(json);
  if (!data) return { status: 400, body: 'invalid_payload' };
  const texts = data.blocks.map(({ text }) => text);
  const fallback = { type: data.mrkdwn ? 'mrkdwn' : 'plain_text', text: data.text };
  const marked = [fallback, ...texts].filter(({ type }) => type === 'mrkdwn');
  const shown = (texts.length > 0 ? texts : [fallback]).map(({ text }) => text).join('\n');
  const parsed = marked.map(({ text }) => text).join('\n');
  return { status: 200, body: 'ok', shown: shown.replaceAll('&amp;', '&'), parsed };
};

const discordMessage = z.object({
  content: z.string().min(1).max(2000),
  allowed_mentions: z.object({ parse: z.array(z.enum(['roles', 'users', 'everyone'])) }).optional(),
  // Suppress embeds, suppress notifications, or both.
  flags: z.literal([0, 4, 4096, 4100]).optional(),
});

const discord: Service = (json, { url, userAgent }) => {
  if (!/^DiscordBot \(.+, .+\)/.test(userAgent)) return { status: 403 };
  const { data } = discordMessage.safeParse(json);
  if (!data || url.pathname.endsWith('/slack')) return { status: 400, body: '{"code":50035}' };
  const mentions = data.allowed_mentions?.parse.length !== 0;
  const posted = {
    shown: data.content,
    parsed: mentions ? data.content : outsideCode(data.content),
  };
  const waits = url.searchParams.get('wait') === 'true';
  return waits ? { status: 200, body: '{"id":"1"}', ...posted } : { status: 204, ...posted };
};

const textRun = z.object({ type: z.literal('TextRun'), text: z.string().min(1) });
const teamsMessage = z.object({
  type: z.literal('message'),
  attachments: z.tuple([
    z.object({
      contentType: z.literal('application/vnd.microsoft.card.adaptive'),
      content: z.object({
        type: z.literal('AdaptiveCard'),
        // Rich text came with 1.2, and Teams shows up to 1.5.
        version: z.enum(['1.2', '1.3', '1.4', '1.5']),
        body: z.array(
          z.union([
            z.object({ type: z.literal('TextBlock'), text: z.string() }),
            z.object({ type: z.literal('RichTextBlock'), inlines: z.array(textRun) }),
          ]),
        ),
      }),
    }),
  ]),
});

function teamsCard(json: unknown, bytes: number): Pick<Answer, 'shown' | 'parsed'> | undefined {
  const body = teamsMessage.safeParse(json).data?.attachments[0].content.body;
  if (!body || bytes > 28_000) return undefined;
  const markdown = body.flatMap((block) => (block.type === 'TextBlock' ? block : []));
  const texts = body.flatMap(
    (block) => (block.type === 'TextBlock' ? [block] : block.inlines) as { text: string }[],
  );
  const join = (items: { text: string }[]): string => items.map(({ text }) => text).join('\n');
  return { shown: join(texts), parsed: join(markdown) };
}

/** A workflow accepts any JSON, and fails later where nobody sees it. */
const teamsWorkflow: Service = (json, { bytes }) => ({ status: 202, ...teamsCard(json, bytes) });

const teamsConnector: Service = (json, { url, bytes }) => {
  const card = teamsCard(json, bytes);
  const error = url.pathname.includes('throttled') ? 429 : !card && 413;
  if (!error) return { status: 200, body: '1', ...card };
  return { status: 200, body: `Microsoft Teams endpoint returned HTTP error ${error}` };
};

const googleChat: Service = (json, { url, bytes }) => {
  if (!url.searchParams.has('key') || !url.searchParams.has('token')) return { status: 401 };
  const { data } = z.strictObject({ text: z.string().min(1) }).safeParse(json);
  if (!data || bytes > 32_000) return { status: 400, body: 'Cannot find field.' };
  return { status: 200, body: '{}', shown: data.text, parsed: outsideCode(data.text) };
};

export const SERVICES: Record<string, Service> = {
  'hooks.slack.com': slack,
  'discord.com': discord,
  'discordapp.com': discord,
  'example.webhook.office.com': teamsConnector,
  'prod-00.westeurope.logic.azure.com': teamsWorkflow,
  'default00.00.environment.api.powerplatform.com': teamsWorkflow,
  'chat.googleapis.com': googleChat,
};
