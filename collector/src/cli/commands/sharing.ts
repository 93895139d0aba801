import type { Command } from 'commander';

/** The commands that take a conversation elsewhere. */
export function addSharingCommands(_program: Command): void {}
