//! All that differs between releases.
//!
//! A row gives the releases at which a behaviour starts and stops, in turn, as (minor, patch).
//! Where the evidence says "seen", the true edge lies between the releases named; the row changes
//! at the first one known to differ.

use super::{Number, Row, Scope};

/// The oldest release.
const START: Number = (1, 8);

macro_rules! table {
    ($($name:ident $edges:tt $scope:ident $evidence:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Behaviour { $(#[doc = $evidence] $name),* }

        pub(super) static TABLE: &[Row] =
            &[$(Row { name: stringify!($name), edges: &$edges, scope: Scope::$scope, evidence: $evidence }),*];
    };
}

table! {
    // Flags and subcommands
    SlashExpansion          [(1, 9)]            Both    "changelog: --disable-slash-commands, and /plan under --mode plan";
    ModelFlags              [(1, 10)]           Both    "changelog: --model and --effort were ignored before";
    ModelLabels             [(1, 11)]           Both    "reported: `models` printed bare ids in 1.1.10";
    StatusCommands          [(1, 11)]           Both    "changelog: /usage, /model and others are answered; /clear is refused";
    ConfigCommands          [(1, 12)]           Both    "changelog: /config, /help and others are answered";
    StructuredListings      [(1, 12)]           Both    "changelog: `models` takes --output-format; progress leaves stdout";
    ModeFlag                [(1, 12)]           Both    "changelog: --mode applies, and an unknown value warns";
    StartupWarnings         [(1, 12)]           Both    "changelog: they were only logged before";
    ApiKeyRoute             [(1, 13)]           Both    "changelog: modelProvider";
    StreamInput             [(1, 15)]           Both    "changelog: --input-format";
    McpSubcommand           [(1, 16)]           Both    "changelog";
    StrictPrompt            [(1, 18)]           Both    "changelog: a flag taken as the prompt, or a stray argument, is an error";
    ListingsReadStdin       [START, (1, 23)]    Both    "changelog: `models` and `agents` hung on an open pipe";
    ContinueFromRelatives   [(2, 1)]            Both    "changelog: --continue looks in parent and child folders";
    RemoteControl           [(2, 11)]           Both    "seen in the help of 1.2.11, not of 1.1.18";
    EffortMax               [(2, 11)]           Both    "seen in the help of 1.2.11; reported absent in 1.2.2";
    StrictSchema            [(2, 14)]           Both    "changelog: --json-schema needs an object at its root";
    EffortXhigh             [(2, 15)]           Both    "seen in a help of 1.2.15 or 1.2.16, not of 1.2.14";
    DefaultEffort           [(3, 4)]            Both    "changelog: a base model name needs no --effort";
    UnknownAgentFails       [(3, 4)]            Both    "changelog";
    BothPromptsFail         [(3, 4)]            Both    "changelog: --print with --prompt-interactive exits 2";
    AutoMode                [(3, 5)]            Both    "changelog: --mode auto";
    SettingsFlag            [(4, 10)]           Both    "measured by bisection";
    RemoteAgentAndAcp       [(5, 0)]            Both    "changelog: both appear in the help";
    QuotaCommandsRefused    [(5, 11)]           ApiKey  "changelog: /usage, /quota and /credits exit 2";
    RemoteFlagsRefused      [(5, 12)]           ApiKey  "changelog: --remote-control and --remote-agent exit 2";

    // Models
    Flash38                 [(1, 25)]           Both    "changelog, for the API key; an account lists it in place of 3.5 Flash in 1.2";
    OlderGeminiRetired      [(4, 7)]            Account "seen listed in 1.2.14, not in 1.4.7";
    ArgonAndClaude55        [(5, 6)]            Account "seen listed in 1.5.6, not in 1.4.7";
    Gemini4Family           [(5, 17)]           Account "seen listed in 1.5.17, not in 1.5.6";
    ArgonByKey              [(4, 3)]            ApiKey  "changelog";
    HydrogenAndCarbonByKey  [(5, 8)]            ApiKey  "changelog";
    NeonByKey               [(5, 12)]           ApiKey  "changelog";

    // Events and tools
    QuestionsStall          [START, (1, 12)]    Both    "changelog";
    DamagedDeltas           [START, (1, 15)]    Both    "changelog: U+FFFD in text_delta";
    CheckpointStep          [START, (2, 11)]    Both    "seen in 1.1.18, not in 1.2.11";
    InvalidCallsReturn      [(2, 4)]            Both    "changelog: they ended the turn with NO_TOOL_CALL before";
    SearchTools             [START, (2, 7)]     Both    "changelog: find_by_name, grep_search and list_dir are declared";
    WorkflowTool            [(2, 14)]           Both    "seen in init.tools of 1.2.14, not of an earlier 1.2";
    MarketplaceTools        [(3, 1)]            Both    "seen in init.tools of 1.3.1, not of 1.2.14";
    SecondToolGeneration    [(4, 7)]            Both    "seen in requests of 1.4.7, not of 1.4.0";
    UrlTool                 [START, (5, 4)]     Both    "seen missing from requests of 1.5.4";
    SchemaOnLaterTurns      [(5, 8)]            Both    "changelog: a later turn could end in plain text before";
    TimedCommandOutput      [(5, 13)]           Both    "seen in 1.5.13, not in 1.4.8";
    AwaitsTasks             [(1, 28)]           Both    "changelog";
    AwaitsTasksToDeadline   [(2, 9)]            Both    "changelog: tasks were cancelled after 5 s of idleness before";
    DaemonsEnd              [(2, 9)]            Both    "changelog";

    // Endings
    ToolErrorsAreFatal      [START, (1, 20)]    Both    "changelog; a refused write is reported to exit 1 in 1.1.13";
    DenialCancels           [START, (1, 20)]    Both    "seen CANCELED in 1.1.18; reported SUCCESS in 1.1.20";
    DeniedActions           [(1, 27)]           Both    "changelog";
    TimeoutKeepsOutput      [(1, 28)]           Both    "changelog: a timeout warns and exits 0";
    ErrorMarker             [(1, 28)]           Both    "changelog: `error:` on stderr";
    NoDefaultTimeout        [(2, 6)]            Both    "changelog: 5m before, when 0 was seen to expire at once";
    AgyErrorLine            [(2, 6)]            Both    "changelog: AGY_ERROR and exit 3";
    ErrorAfterTextFails     [(2, 10)]           Both    "changelog: exit 0 before";
    SessionSurvivesError    [(2, 10)]           Both    "changelog";
    InterruptedText         [(2, 11)]           Both    "reported in 1.2.11; seen otherwise in 1.1.18";
    FinishedReason          [(4, 11)]           Both    "changelog";
    TimeoutFails            [(5, 0)]            Both    "changelog; measured not to hold under stream input";
    BashAndEditNames        [(5, 13)]           Both    "seen in denied_actions of 1.5.13, not of 1.5.6";
    BadLineRepeatsAnswer    [(5, 13)]           Both    "seen in 1.5.13, not in 1.1.18";
    RecoveredRetryIsError   [START, (5, 13)]    Both    "measured in 1.2.7 and 1.2.8; SUCCESS in 1.5.13";
    OldErrorSticks          [(2, 6), (5, 13)]   Both    "reported in 1.2.6 and 1.2.15; its end is inferred from the row above";

    // Retries
    WaitsAsAsked            [(1, 11)]           Both    "changelog: a retry waits for the server's delay";
    Retries502              [(1, 22)]           Both    "changelog";
    Retries503ForLong       [(1, 28)]           Both    "changelog; three attempts before are inferred";
    SafetyBlockReported     [(2, 0)]            Both    "changelog";
    RetriesTransientErrors  [(2, 1)]            Both    "changelog: 504, a per-minute 429 and broken streams";
    BackoffCapped           [(2, 7)]            Both    "changelog: 30 s";
    SpentQuotaEndsRun       [(2, 12)]           Both    "changelog";
    LongDelayEndsRun        [(2, 13)]           Both    "changelog: over 30 s";
    SafetyRetriesEnd        [(4, 5)]            Account "changelog";
    SafetyRetriesEndByKey   [(5, 0)]            ApiKey  "changelog";
    RetryAfterHeader        [(5, 0)]            ApiKey  "changelog";
    WaitsFourMinutes        [(5, 10)]           Both    "changelog";

    // Permissions
    TempIsWritable          [(1, 9)]            Both    "changelog";
    WordlessRuleAllowsAll   [START, (1, 11)]    Both    "changelog";
    OutsideAccessWrites     [START, (1, 14)]    Both    "changelog";
    WorkspaceReadsAsk       [START, (1, 20)]    Both    "changelog";
    ProceedCoversMcpAndUrls [(1, 21)]           Both    "changelog";
    UrlReadsAsk             [(1, 28)]           Both    "changelog";
    MultilineRulesMatch     [(4, 9)]            Both    "changelog";
    UnsandboxedRulesApply   [START, (5, 6)]     Both    "measured in 1.5.5 and 1.5.6";
    AutoByDefault           [(5, 7)]            Both    "changelog; with an API key only /config shows it";
    StrictOverridesMode     [(5, 7)]            Both    "changelog";
    ShellsNeedExactRule     [(5, 8)]            Windows "changelog";
    LaunchFolderIgnored     [(1, 24), (1, 25), (1, 28), (2, 0), (2, 7), (2, 11)]
                                                Account "reported in 1.1.24, 1.1.28, 1.2.7 and 1.2.10; not in 1.2.5";

    // Settings
    OverwritesBrokenFile    [START, (1, 16)]    Both    "changelog";
    OverwritesUnknownValue  [START, (1, 20)]    Both    "changelog";
    ConfigTakesBom          [(2, 16)]           Both    "changelog";
    SettingsTakeBom         [(5, 8)]            Both    "changelog";
    ProviderHoldsAfterBom   [(5, 9)]            Both    "changelog";

    // MCP
    SkipsMalformedServer    [(1, 14)]           Both    "changelog";
    McpConfigTakesBom       [(1, 23)]           Both    "changelog";
    McpConfigTakesComments  [(1, 24)]           Both    "changelog";
    ServersOutliveRun       [START, (1, 24)]    Both    "changelog; reported in 1.1.9";
    RejectsUndeclaredKeys   [(1, 27)]           Both    "changelog";
    OpenSchemasTakeAnyKey   [(2, 1)]            Both    "changelog";
    AlwaysLoadIsEager       [(3, 3)]            Both    "changelog";
    SendsRootConversation   [(4, 4)]            Both    "changelog";
    Inlines10Kb             [(4, 7)]            Both    "changelog";
    RulesGovernEagerTools   [(5, 8)]            Both    "changelog";
}
