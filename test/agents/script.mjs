// What a test agent does is chosen by the text that it is sent: steps, separated by "; ".
//
//   say TEXT        complete, with TEXT as the artifact (what any other text does too)
//   reply TEXT      answer with a message, and no task
//   chunks N        stream N pieces of one artifact
//   ask             stop at input-required
//   fail            end the task as failed
//   throw           throw an OutOfCheese error
//   wait NAME       wait until POST /release/NAME
//   block FILE      block the event loop until FILE exists
//   get URL         make an ordinary request
//   call URL TEXT   send all the rest to another agent, and complete with its answer
import { existsSync } from 'node:fs';

class OutOfCheese extends Error {}

const gates = new Map();

function gate(name) {
  if (!gates.has(name)) {
    const entry = {};
    entry.opened = new Promise((resolve) => {
      entry.open = resolve;
    });
    gates.set(name, entry);
  }
  return gates.get(name);
}

export function release(name) {
  gate(name).open();
}

/** `agent` has `message(text)`, `state(name)`, `artifact(text, append)` and `call(url, text)`. */
export async function perform(text, agent) {
  if (text.startsWith('reply ')) return agent.message(text.slice('reply '.length));
  agent.state('working');
  const steps = text.split('; ');
  for (const [position, step] of steps.entries()) {
    const [verb, argument, ...words] = step.split(' ');
    if (verb === 'ask') return agent.state('input-required');
    if (verb === 'fail') return agent.state('failed');
    if (verb === 'throw') throw new OutOfCheese('no cheese left');
    if (verb === 'call') {
      agent.artifact(await agent.call(argument, [words.join(' '), ...steps.slice(position + 1)].join('; ')), false);
      break;
    }
    if (verb === 'chunks') for (let n = 0; n < Number(argument); n++) agent.artifact(`piece ${n} `, n > 0);
    else if (verb === 'wait') await announce(`waiting at ${argument}`, gate(argument).opened);
    else if (verb === 'block') blockUntil(argument);
    else if (verb === 'get') await (await fetch(argument)).text();
    else agent.artifact(step.replace(/^say /, ''), false);
  }
  agent.state('completed');
}

function announce(news, promise) {
  console.log(news);
  return promise;
}

function blockUntil(file) {
  console.log('blocking');
  while (!existsSync(file)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
}

/** One job at a time. Like many hand-written locks, it starts each job from the end of the one before. */
export function createLock() {
  const waiting = [];
  let busy = false;
  function next() {
    const job = waiting.shift();
    busy = job !== undefined;
    job?.();
  }
  return (job) =>
    new Promise((resolve, reject) => {
      waiting.push(() => job().then(resolve, reject).finally(next));
      if (busy) console.log(`${waiting.length} queued`);
      else next();
    });
}
