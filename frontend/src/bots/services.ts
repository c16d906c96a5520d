import type { BotService } from "../api/wire.gen";

interface Service {
  label: string;
  /** Its usual address. */
  api: string;
  credentials: readonly { name: string; label: string; optional?: boolean }[];
  /** What is left to do at the service once the bot is made. */
  setUp: string;
}

export const services: Record<BotService, Service> = {
  slack: {
    label: "Slack",
    api: "https://slack.com/api",
    credentials: [
      { name: "token", label: "Bot token" },
      { name: "signing_secret", label: "Signing secret" },
    ],
    setUp: "Enter it under the app's Event Subscriptions, and subscribe to app_mention and message.im.",
  },
  telegram: {
    label: "Telegram",
    api: "https://api.telegram.org",
    credentials: [{ name: "token", label: "Bot token" }],
    setUp: "Telegram has been given it. Reconnect if Runwall's address has changed since.",
  },
  feishu: {
    label: "Feishu",
    api: "https://open.feishu.cn",
    credentials: [
      { name: "app_id", label: "App ID" },
      { name: "app_secret", label: "App secret" },
      { name: "verification_token", label: "Verification token" },
      { name: "encrypt_key", label: "Encrypt key, if it has one", optional: true },
    ],
    setUp: "Enter it under the app's Events and Callbacks, and subscribe to im.message.receive_v1.",
  },
};
