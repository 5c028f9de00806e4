import { TestEnvironment } from 'jest-environment-node';

/** Node's own errors come from outside jest's realm and fail `instanceof Error`, so p-retry would not retry them. */
export default class CoreErrorEnvironment extends TestEnvironment {
  override async setup(): Promise<void> {
    await super.setup();
    const realmError = this.global.Error;
    Object.defineProperty(realmError, Symbol.hasInstance, {
      value(this: ErrorConstructor, candidate: unknown): boolean {
        const inRealm = Function.prototype[Symbol.hasInstance].call(this, candidate);
        return inRealm || (this === realmError && candidate instanceof Error);
      },
    });
  }
}
