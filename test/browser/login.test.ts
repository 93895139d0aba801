import { expect, it, onTestFinished } from 'vitest';
import { TOKEN_ENV, TOKENS } from '../access/tokens.js';
import { startCollector } from '../support/collector.js';
import { describeInBrowser } from './harness.js';

describeInBrowser('the login', (open) => {
  it('stands before a link, then opens it, and lets only an admin change things', { timeout: 120_000 }, async () => {
    const collector = await startCollector({ env: TOKEN_ENV });
    onTestFinished(() => collector.stop());
    const page = await open(`${collector.url}/alerts?view=rules`, { expected: /status of 40[13]/ });
    async function logIn(token: string) {
      await page.getByLabel('Token').fill(token);
      await page.keyboard.press('Enter');
    }
    const rule = page.getByRole('switch').first();
    const toggle = () => rule.press('Space');

    await logIn('wrong');
    await page.getByText("not one of this collector's tokens").waitFor();
    await logIn(TOKENS.read);
    await page.getByRole('status').getByText('Live').waitFor();
    expect(await page.evaluate('document.cookie + JSON.stringify(localStorage)')).not.toMatch(/session|read-/);
    await toggle();
    await page.getByText('This needs the admin token').waitFor();

    await page.getByRole('button', { name: 'Log out (read only)' }).click();
    await logIn(TOKENS.admin);
    await toggle();
    await expect.poll(() => rule.isChecked()).toBe(false);

    await page.context().clearCookies();
    // Any request shows that the session is gone, and the page may make one of its own before this link is followed.
    await page.evaluate(`document.querySelector('a[href="/traces"]')?.click()`);
    await page.getByRole('heading', { name: 'Log in to a2ascope' }).waitFor();
  });
});
