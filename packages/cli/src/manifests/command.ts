import { Command, InvalidArgumentError } from 'commander';

export interface ManifestsOptions {
  image: string;
  fromCluster?: boolean;
}

const IMAGE_REFERENCE = /^([\w.-]+(:\d+)?\/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]{0,127})?(@sha\d+:[0-9a-f]{32,})?$/;

function parseImage(text: string): string {
  const image = text.trim();
  if (image.length > 512 || !IMAGE_REFERENCE.test(image)) {
    throw new InvalidArgumentError('Name an image as REGISTRY/NAME:TAG or REGISTRY/NAME@DIGEST, without https://.');
  }
  return image;
}

export function manifestsCommand(): Command {
  return new Command('manifests')
    .description('Print the install manifest')
    .requiredOption('--image <ref>', 'the image to run', parseImage)
    .option('--from-cluster', "carry over the settings of the cluster's upstream install")
    .addHelpText('after', '\nExample:\n  brupop manifests --image REGISTRY/brupop:TAG | kubectl apply -f -')
    .action(async (options: ManifestsOptions, command: Command) => {
      const { run } = await import('./run.ts');
      await run(options, command);
    });
}
