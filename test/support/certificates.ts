import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** A private authority, and a certificate from it for 127.0.0.1. Returns the paths of the PEM files. */
export function issueCertificate(folder: string): { ca: string; cert: string; key: string } {
  const [ca, caKey, cert, key] = ['ca', 'ca-key', 'cert', 'key'].map((name) => join(folder, `${name}.pem`)) as [
    string,
    string,
    string,
    string,
  ];
  const request = (...args: string[]) =>
    execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...args], { stdio: 'ignore' });
  request('-subj', '/CN=authority', '-out', ca, '-keyout', caKey);
  const extensions = ['subjectAltName=IP:127.0.0.1', 'basicConstraints=CA:FALSE'].flatMap((line) => ['-addext', line]);
  request('-subj', '/CN=server', ...extensions, '-CA', ca, '-CAkey', caKey, '-out', cert, '-keyout', key);
  return { ca, cert, key };
}
