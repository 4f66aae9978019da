import { simpleParser, type ParsedMail } from 'mailparser';
import { SMTPServer } from 'smtp-server';
import { listenOnLoopback } from '@amba/servers';

export interface TestSmtp {
  /** As SMTP_URL takes it. */
  readonly url: string;
  readonly port: number;
  /** Every mail accepted so far, over all restarts. */
  readonly mails: readonly ParsedMail[];
  readonly stop: () => Promise<void>;
  /** After `stop`, listens on the same port again. */
  readonly start: () => Promise<void>;
}

/** A real SMTP server on loopback, without TLS or passwords, that keeps what it receives. */
export async function startSmtp(): Promise<TestSmtp> {
  const mails: ParsedMail[] = [];
  let smtp: SMTPServer;

  function listen(port?: number): Promise<number> {
    smtp = new SMTPServer({
      disabledCommands: ['AUTH', 'STARTTLS'],
      disableReverseLookup: true,
      closeTimeout: 1,
      onData(stream, _session, done) {
        simpleParser(stream).then((mail) => {
          mails.push(mail);
          done();
        }, done);
      },
    });
    // Tests kill senders in mid-sentence.
    smtp.on('error', () => undefined);
    return listenOnLoopback(smtp.server, port);
  }

  const port = await listen();
  return {
    url: `smtp://127.0.0.1:${port}`,
    port,
    mails,
    stop: () => new Promise((done) => smtp.close(done)),
    start: async () => void (await listen(port)),
  };
}
