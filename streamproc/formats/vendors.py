"""What each vendor calls each field. To read one more name, add it here."""

from streamproc.formats.field_names import FieldNames, plain_name

# fmt: off

RIS = FieldNames(
    id="ID", type="TY", title="TI T1 CT TT ST", abstract="AB N2", authors="AU", year="PY Y1 YR", date="DA", month="PD",
    journal="JF T2 JO BT JA J2 J1", source="SO", volume="VL", issue="IS CP", first_page="SP C7", last_page="EP",
    doi="DO DI", pmid="PM", url="UR", links="L1 L2 L3 LK", language="LA", keywords="KW", topics="MH",
    publication_types="M3 PT", funding="FU FX", notes="N1 RN M2", accession="AN C2 C3 U2", database="DB DP",
    isbn="SN", edition="ET",
)

MEDLINE = FieldNames(
    title="TI TT BTI", abstract="AB OAB", authors="FAU AU CN", year="DP", journal="JT TA", volume="VI", issue="IP",
    pages="PG", pmid="PMID", language="LA", keywords="OT", topics="MH", publication_types="PT", funding="GR",
    accession="PMC",
)

WEB_OF_SCIENCE = FieldNames(
    str.upper,
    title="TI", abstract="AB", authors="AF AU CA", year="PY EY", date="PD", journal="SO", volume="VL", issue="IS",
    first_page="BP AR", last_page="EP", doi="DI", pmid="PM", language="LA", keywords="DE ID", publication_types="DT",
    funding="FU FX", references="CR", accession="UT",
)

ENDNOTE_TAGGED = FieldNames(
    title="%T %Q", abstract="%X", authors="%A", year="%D", date="%8", journal="%J %B", volume="%V", issue="%N",
    pages="%P", doi="%R", url="%U", language="%G", keywords="%K", publication_types="%0 %9", notes="%Z %<",
    accession="%M %2", database="%W %~", isbn="%@", edition="%7",
)

ENDNOTE_XML = FieldNames(
    type="record/ref-type", title="titles/title titles/short-title", other_title="titles/translated-title",
    abstract="record/abstract", authors="authors/author", year="dates/year", date="pub-dates/date",
    journal="titles/secondary-title periodical/full-title titles/alt-title", volume="record/volume",
    issue="record/number record/issue", pages="record/pages", doi="record/electronic-resource-num",
    url="related-urls/url web-urls/url", language="record/language", keywords="keywords/keyword",
    publication_types="record/work-type", notes="record/notes record/research-notes",
    accession="record/accession-num record/custom2",
    database="record/remote-database-name record/remote-database-provider",
    isbn="record/isbn", edition="record/edition",
)

REFWORKS = FieldNames(
    id="ID", title="T1", other_title="OT", abstract="AB", authors="A1", year="YR", date="FD", journal="JF JO T2",
    volume="VO vo", issue="IS", first_page="SP", last_page="OP", doi="DO", pmid="PMID", url="UL LK", language="LA",
    keywords="K1", publication_types="RT", notes="NO", accession="AN PMCID", database="DB", isbn="SN", edition="ED",
)

EBSCO_TAGGED = FieldNames(
    title="TI", abstract="AB", authors="AU", year="YR", date="PD", journal="JN", source="SO", volume="VI", issue="IP",
    first_page="SP", doi="DO DI", pmid="PM", url="UR", language="LA", keywords="KW KP", topics="SU MJ MH DE",
    publication_types="PT DT", accession="AN",
)

COCHRANE_TEXT = FieldNames(
    title="TI", abstract="AB", authors="AU", year="YR", journal="SO", volume="VL", issue="NO", pages="PG", doi="DOI",
    pmid="PM", url="US", keywords="KY", publication_types="PT", accession="ID",
)

BIBTEX = FieldNames(
    type="@", title="title", abstract="abstract", authors="author", year="year", date="date", month="month",
    journal="journal journaltitle booktitle", volume="volume", issue="number issue",
    pages="pages art_number article-number articleno", doi="doi", pmid="pmid pubmed_id pubmed-id", url="url",
    language="language langid", keywords="keywords keyword author_keywords keywords-plus",
    publication_types="document_type type", funding="funding_details funding-acknowledgement funding-text",
    notes="note annote", accession="unique-id pmcid", isbn="isbn", edition="edition",
)

EPPI_REVIEWER = FieldNames(
    id="OldItemId", title="Title", abstract="Abstract", authors="Authors", year="Year", month="Month",
    journal="ParentTitle", volume="Volume", issue="Issue", pages="Pages", doi="DOI", url="URL", keywords="Keywords",
    publication_types="TypeName", notes="Comments",
)

COLUMNS = FieldNames(
    plain_name,
    id="id paper_id record_id source_id reference_id ref_id ref",
    title="title article_title document_title primary_title title_primary item_title paper_title study_title "
    "display_name public_title scientific_title brief_title titles ti t1 titel titre título titolo название "
    "题名 标题 篇名 Title-题名 Title-正标题 タイトル",
    other_title="original_title translated_title",
    abstract="abstract abstract_note abstract_text notes_abstract abstracts brief_summary summary ab n2 resumen resumo "
    "résumé abstrato zusammenfassung аннотация 摘要 Summary-摘要 抄録 original_abstract description",
    authors="authors author author_names authors_primary first_authors author_full_names "
    "authorships.author.display_name creators contributors au autor autoren auteur auteurs autores autors autori "
    "авторы 作者 Author-作者 著者 group_authors",
    year="year publication_year published_year pub_year year_published year_of_publication py yr jahr "
    "erscheinungsjahr année année_de_publication año año_de_publicación ano_de_publicação anno год год_публикации "
    "年 年份 出版年 Year-年",
    date="date publication_date date_of_publication pub_date date_published published cover_date data_de_publicação "
    "data_publicada fecha_de_publicación date_de_publication veröffentlichungsdatum 发表时间 PubTime-发表时间 "
    "PubTime-出版时间",
    month="month published_month",
    journal="journal source_title journal_name journal_title publication_title journal/book periodical_full "
    "secondary_title primary_location.source.display_name pub_title container_title venue book_title publication "
    "título_da_fonte título_de_la_fuente titre_de_la_source quellentitel revista revue zeitschrift журнал 刊名 期刊 "
    "文献来源 来源 Source-刊名 Source-文献来源 Source-会议录名称 Source-学位授予单位",
    source="so source fonte fuente quelle",
    citation="citation",
    volume="volume journal_volume biblio.volume vol volumen band том 卷 Volume-卷 Roll-卷",
    issue="issue journal_issue biblio.issue issue_number issue/part number número número_da_edição "
    "número_de_edición heft 期 Period-期",
    pages="pages pagination páginas seiten 页码 PageCount-页码 Page-页码",
    first_page="first_page start_page page_start biblio.first_page página_inicial página_de_inicio art_no "
    "article_number",
    last_page="last_page end_page page_end biblio.last_page other_pages página_final",
    doi="doi item_doi digital_object_identifier doi_number dois doi_link doi_url DOI-DOI",
    pmid="pmid pubmed_id medline_pmid ids.pmid pubmed pm",
    url="url link plink document_url study_url article_url full_text_link external_url "
    "primary_location.landing_page_url URL-网址 Link-链接",
    language="language article_language language_of_original_document idioma langue sprache",
    publication_types="publication_types publication_type document_type reference_type item_type content_type type "
    "tipo_de_publicação tipo_de_publicación type_de_publication",
    keywords="keywords keyword author_keywords index_keywords keywords_plus keywords.display_name manual_tags subjects "
    "palavras-chave palabras_clave mots-clés schlagwörter ключевые_слова 关键词 Keyword-关键词",
    topics="topics mesh mesh_terms mesh_headings termos_mesh términos_mesh topics.display_name fields_of_study "
    "campos_de_estudo campos_de_estudio ieee_terms emtree_drug_index_terms emtree_drug_index_terms_major_focus "
    "emtree_medical_index_terms emtree_medical_index_terms_major_focus",
    pico="pico",
    references="references cited_references referenced_works",
    cited_by="cited_by",
    funding="funding funding_details funding_text funding_texts funding_text_1 funding_text_2 funding_text_3 "
    "funding_orgs grants.funder_display_name grants.award_id financiamento Fund-基金",
    notes="notes research_notes personal_notes comments extra",
    accession="accession_number pmcid eid ut_unique_wos_id central_id pui openalex_id ids.openalex",
    database="database name_of_database database_provider",
    isbn="isbn isbn/issn",
    edition="edition",
    retracted="is_retracted",
)
"""The headings of tables, and the labels of the text formats that spell them out: Embase, NoteExpress and CNKI."""

OVID = FieldNames(
    plain_name, COLUMNS,
    title="TI", other_title="OT", abstract="AB", authors="FA authors_full_name AU",
    year="YR", date="DP", journal="JN NJ", source="SO BT", volume="VO VI", issue="IP", pages="PG", doi="DO DI",
    pmid="PM", url="UR", links="XL link_to_the_ovid_full_text_or_citation", language="LG",
    keywords="KW KF ID keyword_heading key_concepts identifiers",
    topics="MH SH DE mesh_subject_headings subject_headings emtree_heading descriptors",
    publication_types="PT DT", funding="GI NO grant_information", accession="UI AN PQ pmc_identifier",
    medline_id="unique_identifier", database="DB", isbn="IB", edition="EN",
)
"""Ovid's two-letter codes, and its long labels. Its text files, CSV and workbooks may have either."""

TRIAL_REGISTERS = FieldNames(
    plain_name,
    number="nct_number nct_id trial_id main_id", title="study_title public_title brief_title title",
    scientific_title="scientific_title official_title", summary="brief_summary",
    conditions="conditions condition", interventions="interventions intervention",
    outcomes="primary_outcome_measures primary_outcome outcome_measures",
    sponsor="sponsor primary_sponsor sponsor/collaborators",
    date="first_posted date_registration3 date_registration date_of_registration start_date date_enrollement",
    url="study_url web_address url",
)
"""The columns and elements of ClinicalTrials.gov and the WHO's ICTRP."""
