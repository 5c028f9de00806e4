import { type Container, mainContainer, type PodTemplate, type Program } from '@brupop/controller/upstream/templates';
import type { Json } from '@brupop/kube/wire';
import { Component, DEFAULT_NAMESPACE, Label, SHADOW_CRD } from '@brupop/models/names';
import type { V1PodSpec, V1ServicePort } from '@kubernetes/client-node';
import { parseAllDocuments, stringify } from 'yaml';

/** The fields that we edit, of whichever kinds have them. */
export interface ManifestObject {
  kind: string;
  metadata: { name: string; labels?: Record<string, string> };
  spec?: {
    template?: PodTemplate;
    ports?: Json<V1ServicePort>[];
    conversion?: { webhook: { clientConfig: { service: { port: number } } } };
  };
}

export interface Workload {
  template: PodTemplate;
  pod: Json<V1PodSpec>;
  container: Container;
}

/** The install manifest, open for editing. */
export class Manifest {
  readonly objects: ManifestObject[];

  constructor(text: string, namespace: string) {
    const reviver = (_key: unknown, value: unknown): unknown => (value === DEFAULT_NAMESPACE ? namespace : value);
    this.objects = parseAllDocuments(text).map((document) => document.toJS({ reviver }) as ManifestObject);
  }

  workload(program: Program): Workload {
    const template = this.#objectsOf(program).find(({ spec }) => spec?.template)?.spec?.template;
    return {
      template: present(template, `the ${program}`),
      pod: present(template?.spec, `the ${program}'s pod`),
      container: present(mainContainer(template), `the ${program}'s container`),
    };
  }

  servicePort(program: Program): Json<V1ServicePort> {
    const service = this.#objectsOf(program).find(({ kind }) => kind === 'Service');
    return present(service?.spec?.ports?.[0], `the ${program}'s Service`);
  }

  webhookService(): { port: number } {
    const definition = this.objects.find(({ metadata }) => metadata.name === SHADOW_CRD);
    return present(definition?.spec?.conversion, 'the conversion webhook').webhook.clientConfig.service;
  }

  toString(): string {
    // Kubernetes reads YAML 1.1, in which `no` and `22:0:0` need quotes.
    const options = { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false } as const;
    return this.objects.map((object) => stringify(object, options)).join('---\n');
  }

  #objectsOf(program: Program): ManifestObject[] {
    return this.objects.filter(({ metadata }) => metadata.labels?.[Label.component] === Component[program]);
  }
}

function present<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`the packaged manifest lacks ${what}`);
  return value;
}
