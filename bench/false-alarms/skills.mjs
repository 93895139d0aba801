// What the agents do. A message is "SKILL MILLISECONDS TOPIC", and any agent has every skill.
import { kit } from '../../test/scenarios/stage/kit.mjs';
import { keepConnections, peer, pollToEnd, readToEnd } from './peers.mjs';

const { params, pause } = kit;
const worker = kit.createLock();
const canceled = new Set();
const seen = new Set();

const isFirstTime = (key) => !seen.has(key) && Boolean(seen.add(key));
const askModel = async (ms) => (await fetch(`${params.modelUrl}/${ms}`, { method: 'POST' })).text();

async function ask(role, text) {
  const reply = await (await peer(role)).send(text);
  if (reply.state !== 'completed') throw new Error(`${role} left "${text}" ${reply.state}`);
  return reply.text;
}

const skills = {
  async answer({ ms, topic }) {
    await askModel(ms);
    return `According to the ${params.role}, there is much to say about ${topic}.`;
  },
  async write({ turn, ms, topic }) {
    for (let line = 0; line < 8; line++) {
      turn.artifact(`Line ${line + 1} on ${topic}. `, { append: line > 0, lastChunk: line === 7 });
      await pause(ms / 2);
    }
    turn.state('completed');
  },
  async ramble({ turn, ms, topic }) {
    for (let line = 0; !canceled.has(turn.taskId); line++) {
      turn.artifact(`Thought ${line + 1} on ${topic}. `, { append: line > 0 });
      await pause(ms);
    }
  },
  book: ({ turn }) => turn.state('input-required', 'For which day?'),
  day: ({ turn }) => turn.state('input-required', 'For how many people?'),
  party: ({ topic }) => `Booked: ${topic}.`,

  delegate: async ({ ms, topic }) => `In short: ${await ask('researcher', `answer ${ms} ${topic}`)}`,
  relay: async ({ ms, topic }) => (await readToEnd((await peer('writer')).stream(`write ${ms} ${topic}`))).text,
  async supervise({ ms, topic }) {
    const writer = await peer('writer');
    return (await pollToEnd(writer, await writer.send(`write ${ms} ${topic}`, { wait: false }), 400)).text;
  },
  async survey({ ms, topic }) {
    const angles = ['history', 'food', 'prices', 'weather'];
    const asked = angles.map((angle, n) =>
      ask(n % 2 ? 'writer' : 'researcher', `answer ${ms} the ${angle} of ${topic}`),
    );
    return (await Promise.all(asked)).join('\n');
  },
  commission: ({ ms, topic }) => ask('researcher', `clarify ${ms} ${topic}`),
  clarify: async ({ ms, topic }) => `Clarified. ${await ask('planner', `answer ${ms} the scope of ${topic}`)}`,
  async consult({ turn, ms, topic }) {
    for (const side of ['costs', 'risks', 'timing']) {
      await ask(params.role === 'planner' ? 'researcher' : 'planner', `answer ${ms} the ${side} of ${topic}`);
      turn.state('working', `Settled the ${side}`);
    }
    return `Agreed on ${topic}.`;
  },
  async file({ ms, topic }) {
    const forms = [1, 2, 3].map((form) => ask('clerk', `answer ${ms} form ${form} for ${topic}`));
    return `Filed ${(await Promise.all(forms)).length} forms for ${topic}.`;
  },
  async edit({ ms, topic }) {
    let draft = topic;
    for (const round of [1, 2, 3]) {
      draft = await ask('writer', `answer ${ms} draft ${round} on ${topic}`);
      await ask('researcher', `answer ${ms} the flaws in "${draft}"`);
    }
    return draft;
  },

  shaky: (job) =>
    isFirstTime(job.topic) ? job.turn.state('failed', 'The archive did not answer') : skills.answer(job),
  /** `routes` turns these two away the first time. */
  limited: (job) => skills.answer(job),
  restarting: (job) => skills.answer(job),
  rare: (job) => (params.role === 'researcher' ? job.turn.state('failed', 'Not in my archive') : skills.answer(job)),
  async retry({ ms, topic }) {
    const text = `${['shaky', 'limited', 'restarting'][ms % 3]} ${ms} ${topic}`;
    return ask('researcher', text).catch(() => pause(1100).then(() => ask('researcher', text)));
  },
  fallback: ({ ms, topic }) =>
    ask('researcher', `rare ${ms} ${topic}`).catch(() => ask('writer', `rare ${ms} ${topic}`)),
};

export function execute(turn) {
  const [skill, ms, ...words] = turn.text.split(' ');
  const run = async () => {
    turn.state('working');
    return skills[skill]({ turn, ms: Number(ms), topic: words.join(' ') });
  };
  // The clerk has one worker, so its other tasks stay submitted.
  return params.role === 'clerk' ? worker(run) : run();
}

export function cancel(turn) {
  canceled.add(turn.taskId);
  turn.state('canceled');
}

export function routes({ app, express }) {
  app.use(keepConnections);
  app.post('/rpc', express.json(), ({ body }, response, next) => {
    const text = body.params.message?.parts[0].text ?? '';
    const status = { limited: 429, restarting: 503 }[text.split(' ')[0]];
    if (status && isFirstTime(text)) response.set('retry-after', '1').sendStatus(status);
    else next();
  });
}
