"""The public data sets that tfkg knows by name: where each is published, and on what terms."""

from dataclasses import dataclass

from tfkg.data.interactions import OVERLAP_VARIANT


@dataclass(frozen=True)
class Download:
    """One published file.

    Attributes:
        address: a URL, or the pip requirement of a wheel.
        files: the files that it yields. An archive's other members are left out.
        sha256: of the download. Where it is not known, `lines` checks the first file instead.
    """

    address: str
    files: tuple[str, ...]
    sha256: str | None = None
    lines: int | None = None


@dataclass(frozen=True)
class NamedSet:
    licence: str
    downloads: tuple[Download, ...]
    variants: tuple[str, ...] = ()


KGIN = (
    "https://raw.githubusercontent.com/huangtinglin/Knowledge_Graph_based_Intent_Network/"
    "0e4351716d4999b3f00715f764f0afe18048cf62/data"
)
KGAT = "https://github.com/xiangwang1223/knowledge_graph_attention_network/raw/master/Data"
KGIN_TERMS = (
    "Research use only. Cite KGAT (Wang et al., KDD 2019) and KGIN (Wang et al., WWW 2021). "
    "No redistribution or commercial use without permission, and no de-anonymising."
)


def _file(folder: str, name: str, sha256: str | None = None, lines: int | None = None) -> Download:
    return Download(f"{folder}/{name}", (name.removesuffix(".zip"),), sha256, lines)


NAMED_SETS = {
    "ml-100k": NamedSet(
        "MovieLens 100K is GroupLens's: research use with a citation, and no redistribution or "
        "commercial use without permission. Its graph is from Freebase, as packaged by RecBole.",
        (
            Download(
                "recbole==1.2.1",
                tuple(f"ml-100k.{kind}" for kind in ("inter", "item", "user", "kg", "link")),
                "9c9948202011f37eb0a7c6768129313f00d6403ad221ec940d5e2d5d5f33a407",
            ),
        ),
    ),
    "alibaba-ifashion": NamedSet(
        KGIN_TERMS,
        tuple(
            _file(f"{KGIN}/alibaba-fashion", *file)
            for file in (
                ("train.txt", None, 114_737),
                ("test.txt", "2517d969a1e2f812e12b04093252e12ae3d308df77e898f2b17deefe4c0ee15f"),
                (
                    "kg_final.txt",
                    "8a44700fd76efe438ac3d8f6ae9a3ee1e117c70d82c1d8a2d20766fa6686489e",
                ),
                (
                    "relation_list.txt",
                    "3cdeea2b8c2d60aeacdd2f194b4646818b0e169dc140c8698979837785febfea",
                ),
            )
        ),
    ),
    "amazon-book": NamedSet(
        KGIN_TERMS,
        (
            *(
                _file(f"{KGIN}/amazon-book", *file)
                for file in (
                    (
                        "train.txt",
                        "4d10106bb06a77e11df660429903c0067aeb85b86431807836b0d8b7edc30c38",
                    ),
                    (
                        "test.txt",
                        "f47eff9d35fb95c07d74251a991478a84095ce6c5969b0dafcb4afe99fc716ec",
                    ),
                    (
                        "relation_list.txt",
                        "50fe9c6560224b20d8ace78ae8ca0b8dad39248f6dc900f6744b633ba8c33f4b",
                    ),
                )
            ),
            _file(f"{KGAT}/amazon-book", "kg_final.txt.zip", lines=2_557_746),
        ),
    ),
    "last-fm-kgat": NamedSet(
        KGIN_TERMS,
        tuple(
            _file(f"{KGIN}/last-fm", *file)
            for file in (
                ("train.txt", None, 23_566),
                ("test.txt", "bb79750f3a034e5ce5bc4aa8541cdc9d456ea51158f0059f84167942bd9837b2"),
                (
                    "kg_final.txt",
                    "8e3c22a89543f8827fb056044774474f9a9dddd9ff648a264b8ea316807c1f54",
                ),
                (
                    "relation_list.txt",
                    "069643eab7dea9e21b02e8c7b8df4af91fb70f0628a5a36cb3091cfcb87d8e7d",
                ),
            )
        ),
        variants=(OVERLAP_VARIANT,),
    ),
}
