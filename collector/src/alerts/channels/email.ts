import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { attempt, BAD_ADDRESS, credentialsOf, Progress } from './attempt.js';
import type { Attempt, Channel, Notice } from './channel.js';
import { alertsPage, alertsToShow, factsOf, headingOf, headlineOf, leftOut, linkOf } from './digest.js';

const MAX_ALERTS = 50;

interface SmtpError {
  code?: string;
  responseCode?: number;
  rejectedErrors?: SmtpError[];
}

export function emailChannel(spec: { url: string; from: string; to: string[] }, timeoutMs: number): Channel {
  const progress = new Progress();
  return {
    async send(notice, stop) {
      const server = serverAt(spec.url);
      if (!server) return BAD_ADDRESS;
      // Loaded on first use, as most collectors send no mail.
      const { createTransport } = await import('nodemailer');
      const reached = progress.of(notice.id);
      const result = await attempt(stop, timeoutMs, async (signal) => {
        // nodemailer cannot be interrupted, so it is handed a socket that can.
        const connection = connect({ host: server.host, port: server.port, signal });
        connection.on('error', () => {});
        await once(connection, 'connect');
        const transport = createTransport({ ...server, connection });
        transport.use('stream', ({ message }, next) => {
          const { from, to } = message.getEnvelope();
          message.setEnvelope({ from, to: to.filter((address) => !reached.has(address)) });
          next();
        });
        const cutOff = once(signal, 'abort').then(() => Promise.reject(signal.reason));
        try {
          const sending = transport.sendMail({ from: spec.from, to: spec.to, ...mailOf(notice) });
          const { accepted, rejectedErrors = [] } = await Promise.race([sending, cutOff]);
          for (const address of accepted) reached.add(String(address));
          if (rejectedErrors.length === 0) return { outcome: 'sent' };
          return judge({ code: 'EENVELOPE', rejectedErrors }, ' for some recipients');
        } catch (error) {
          if (signal.aborted) throw error;
          return judge(error as SmtpError);
        }
      });
      if (result.outcome !== 'retry') progress.forget();
      return result;
    },
  };
}

/** nodemailer's own reading of a URL would take any option from it, such as one that logs the password. */
function serverAt(address: string) {
  const url = URL.parse(address);
  const tls = url?.searchParams.get('tls') ?? 'verified';
  if (!url?.hostname || !/^smtps?:$/.test(url.protocol) || !['verified', 'unverified', 'off'].includes(tls)) return;
  const secure = url.protocol === 'smtps:';
  const auth = credentialsOf(url);
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port) || (secure ? 465 : 587),
    secure,
    auth,
    // Otherwise whoever strips STARTTLS from the greeting is sent the password.
    requireTLS: auth !== undefined && tls !== 'off',
    ignoreTLS: tls === 'off',
    tls: { rejectUnauthorized: tls !== 'unverified' },
  };
}

const STAGES: Record<string, string> = {
  EAUTH: 'at login',
  ETLS: 'at STARTTLS',
  EENVELOPE: 'at the addresses',
  EMESSAGE: 'at the message',
};

/** The server's words may repeat the login or an address, so only its code is shown. */
function judge(error: SmtpError, whom?: string): Attempt {
  const codes = (error.rejectedErrors ?? [error]).flatMap(({ responseCode }) => responseCode ?? []);
  if (codes.length === 0) {
    if (error.code === 'EENVELOPE') return { outcome: 'refused', reason: "The channel's from or to is not valid" };
    if (error.code === 'EAUTH') return { outcome: 'refused', reason: 'The login needs a user and a password' };
    const isCertificate = /certificate/i.test(String((error as Error).message));
    if (isCertificate) return { outcome: 'retry', reason: "The mail server's certificate is not trusted" };
    throw error;
  }
  // One recipient that may yet take it is worth another attempt.
  const code = Math.min(...codes);
  const reason = `SMTP ${code}${whom ?? ` ${STAGES[error.code ?? ''] ?? ''}`}`.trim();
  return { outcome: code >= 400 && code < 500 ? 'retry' : 'refused', reason };
}

function mailOf(notice: Notice) {
  const all = alertsToShow(notice);
  const paragraphs = all.slice(0, MAX_ALERTS).map((alert) => {
    const facts = factsOf(alert).map(([label, text]) => `${label}: ${text}`);
    return [headingOf(notice, alert), ...facts, linkOf(notice, alert)].join('\n');
  });
  if (all.length > MAX_ALERTS) paragraphs.push(`${leftOut(all.length - MAX_ALERTS)}: ${alertsPage(notice)}`);
  return {
    // A mail program would decode `=?utf-8?…?=` into text that was never checked.
    subject: `[a2ascope] ${headlineOf(notice).replaceAll('=?', '= ?')}`,
    text: `${paragraphs.join('\n\n')}\n`,
    // The same on each attempt, so that a mailbox can drop a repeat.
    messageId: `<${createHash('sha256').update(notice.id).digest('hex').slice(0, 32)}@a2ascope.invalid>`,
    headers: { 'Auto-Submitted': 'auto-generated' },
  };
}
