// The preload: `node --import a2ascope/register`, or `--require`.
import { start } from './index.js';

start();
