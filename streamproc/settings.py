"""Settings, from options, then `STREAMPROC_*` variables, then `streamproc.toml` in the working folder."""

from datetime import timedelta
from pathlib import Path
from tomllib import TOMLDecodeError
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FilePath,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
    TomlConfigSettingsSource,
)

from streamproc.errors import UserError
from streamproc.events.wire import describe

Address = Annotated[str, Field(pattern=r"^https?://[^\s/]+\S*$"), AfterValidator(lambda address: address.rstrip("/"))]


def _check_key(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("it holds a character that no API key has: copy it again")
    return SecretStr(text)


def _one_or_many(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="STREAMPROC_", env_ignore_empty=True, toml_file="streamproc.toml", frozen=True
    )

    home: Annotated[Path, AfterValidator(Path.expanduser)] = Path("~/.streamproc")
    broker: Annotated[str, Field(pattern=r"^[^\s,/]+:\d{1,5}(,[^\s,/]+:\d{1,5})*$")] | None = None
    prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{0,200}$")] = "streamproc."
    retention_days: PositiveFloat = 90

    recall_target: Annotated[float, Field(gt=0, lt=1)] | None = None
    retrain_labels: PositiveInt = 10
    retrain_share: Annotated[float, Field(ge=0, le=1)] = 0.02
    retrain_wait_seconds: Annotated[float, Field(ge=0, le=1e9)] = 3600

    parked_hours: Annotated[float, Field(ge=0, le=1e6)] = 24

    partitions: PositiveInt = 6
    replication: PositiveInt | None = None
    snapshot_megabytes: PositiveFloat = 8
    tls: bool = False
    tls_ca_file: FilePath | None = None
    tls_cert_file: FilePath | None = None
    tls_key_file: FilePath | None = None
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = None
    sasl_username: str = ""
    sasl_password: SecretStr = SecretStr("")
    session_seconds: Annotated[float, Field(ge=6, le=60)] = 20
    request_seconds: Annotated[float, Field(ge=1, le=60)] = 5
    stall_seconds: PositiveFloat = 180

    notify: dict[str, Annotated[tuple[SecretStr, ...], BeforeValidator(_one_or_many)]] = Field(default_factory=dict)
    desk_url: Address | None = None

    contact_email: str = ""
    pubmed_api_key: Annotated[SecretStr, AfterValidator(_check_key)] = SecretStr("")
    openalex_api_key: Annotated[SecretStr, AfterValidator(_check_key)] = SecretStr("")
    pubmed_url: Address = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
    pubmed_updates_url: Address = "https://ftp.ncbi.nlm.nih.gov/pubmed/updatefiles"
    europepmc_url: Address = "https://www.ebi.ac.uk/europepmc/webservices/rest"
    openalex_url: Address = "https://api.openalex.org"
    crossref_url: Address = "https://api.crossref.org"
    clinicaltrials_url: Address = "https://clinicaltrials.gov/api/v2"
    biorxiv_url: Address = "https://api.biorxiv.org"
    arxiv_url: Address = "https://oaipmh.arxiv.org/oai"

    @property
    def retention(self) -> timedelta:
        return timedelta(days=min(self.retention_days, 365_000))

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls)


def load_settings(**options: Any) -> Settings:
    """Options that are None were not given."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except TOMLDecodeError as error:
        raise UserError(f"streamproc.toml: {error}") from None
    except SettingsError as error:
        raise UserError(f"Bad setting: {error}. Give it as JSON.") from None
    except ValidationError as error:
        raise UserError(f"Bad setting: {describe(error)}") from None
