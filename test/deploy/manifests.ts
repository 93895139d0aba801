/** The manifests in deploy/kubernetes, as the pods that a cluster would start. */

import { parseAllDocuments } from 'yaml';
import { readRepoFile } from '../support/repo-file.js';
import { IMAGE } from './image.js';
import { type Container, fail, type Host, type Probe, type Routes } from './site.js';

export const readManifest = (file: string) =>
  parseAllDocuments(readRepoFile(`deploy/kubernetes/${file}`)).map((document) => document.toJS());

export const containersOf = (pod) => [...(pod.initContainers ?? []), ...pod.containers];

/** The value that the tests give to a secret's key. */
export const secretOf = (name: string, key: string) => `${name}.${key}`;

/** Only what the docs tell the reader to make exists. */
function readSecret({ name, key }: { name: string; key: string }): string {
  const commands = readRepoFile('docs/deployment.md').replaceAll('\\\n', '');
  const isMade = new RegExp(`^kubectl create secret generic ${name} .*--from-literal=${key}=`, 'm').test(commands);
  return isMade ? secretOf(name, key) : fail(`The docs make no secret ${name} with a key ${key}`);
}

function portOf(containers, name: string): number {
  const port = containers.flatMap(({ ports }) => ports).find((one) => one.name === name);
  return port?.containerPort ?? fail(`No port is named ${name}`);
}

/** A replica is named `DEPLOYMENT-NUMBER`, from 1. */
export function readManifests(...files: string[]): { hosts: Host[]; routes: Routes } {
  const objects = files.flatMap(readManifest);
  const all = (kind: string) => objects.filter((object) => object.kind === kind);
  const find = (kind: string, name: string) =>
    all(kind).find(({ metadata }) => metadata.name === name) ?? fail(`There is no ${kind} named ${name}`);
  const replicasOf = ({ metadata, spec }) =>
    Array.from({ length: spec.replicas ?? 1 }, (_, index) => `${metadata.name}-${index + 1}`);

  // Every container is told of every Service in this way, and one of these variables is A2ASCOPE_PORT.
  const links = all('Service').map(({ metadata, spec }) => [
    `${metadata.name.toUpperCase().replaceAll('-', '_')}_PORT`,
    `tcp://127.0.0.1:${spec.ports[0].port}`,
  ]);

  function containerOf(pod, spec): Container {
    const container: Container = {
      argv: [...(spec.command ?? IMAGE.entrypoint), ...(spec.args ?? [])],
      env: { ...IMAGE.env, ...Object.fromEntries(links) },
      volumes: [],
      files: {},
      probes: [spec.startupProbe, spec.readinessProbe, spec.livenessProbe]
        .filter(Boolean)
        .map(
          ({ tcpSocket, httpGet }): Probe =>
            httpGet
              ? { http: portOf([spec], httpGet.port), path: httpGet.path }
              : { tcp: portOf([spec], tcpSocket.port) },
        ),
    };
    for (const { name, value, valueFrom } of spec.env)
      container.env[name] = value ?? readSecret(valueFrom.secretKeyRef);
    for (const { name, mountPath } of spec.volumeMounts ?? []) {
      const { configMap, persistentVolumeClaim: claim } = pod.volumes.find((volume) => volume.name === name);
      if (claim) find('PersistentVolumeClaim', claim.claimName);
      if (!configMap) container.volumes.push(mountPath);
      for (const [file, text] of Object.entries<string>(configMap ? find('ConfigMap', configMap.name).data : {}))
        container.files[`${mountPath}/${file}`] = text;
    }
    return container;
  }

  const hosts = all('Deployment').flatMap((deployment) => {
    const pod = deployment.spec.template.spec;
    const ports = containersOf(pod).flatMap((container) => container.ports.map((port) => port.containerPort));
    const containers = containersOf(pod).map((container) => containerOf(pod, container));
    return replicasOf(deployment).map((name) => ({ name, ports, containers }));
  });

  const routes = all('Service').map(({ metadata, spec: { selector, ports } }) => {
    const selected = all('Deployment').filter(({ spec }) =>
      Object.entries(selector).every(([label, value]) => spec.template.metadata.labels[label] === value),
    );
    const ends = selected.flatMap((deployment) => {
      const port = portOf(containersOf(deployment.spec.template.spec), ports[0].targetPort);
      return replicasOf(deployment).map((host) => ({ host, port }));
    });
    return [`${metadata.name}:${ports[0].port}`, ends];
  });
  return { hosts, routes: Object.fromEntries(routes) };
}
