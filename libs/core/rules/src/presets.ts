// A model-curated list. Every match is billed, so a site that also carries news, profiles or a shop
// is narrowed to the path of its papers where it has a stable one. Subdomains match too.
const PUBLISHERS = {
  resolvers: `doi.org hdl.handle.net`,
  preprints: `arxiv.org biorxiv.org medrxiv.org chemrxiv.org researchsquare.com/article
    ssrn.com osf.io/preprints psyarxiv.com preprints.org/manuscript techrxiv.org
    authorea.com eprint.iacr.org openreview.net aclanthology.org nber.org/papers
    zenodo.org figshare.com/articles hal.science`,
  indexes: `ncbi.nlm.nih.gov europepmc.org researchgate.net/publication
    semanticscholar.org/paper jstor.org/stable muse.jhu.edu scielo.br
    jstage.jst.go.jp projecteuclid.org`,
  general: `nature.com/articles science.org/doi sciencemag.org pnas.org
    sciencedirect.com/science/article linkinghub.elsevier.com cell.com
    link.springer.com biomedcentral.com springeropen.com onlinelibrary.wiley.com
    tandfonline.com taylorfrancis.com journals.sagepub.com academic.oup.com
    cambridge.org/core journals.plos.org frontiersin.org mdpi.com
    elifesciences.org peerj.com f1000research.com hindawi.com
    royalsocietypublishing.org annualreviews.org journals.uchicago.edu
    direct.mit.edu degruyter.com degruyterbrill.com brill.com emerald.com
    liebertpub.com karger.com thieme-connect.com
    worldscientific.com bioone.org`,
  lifeSciences: `nejm.org thelancet.com jamanetwork.com bmj.com acpjournals.org
    cochranelibrary.com/cdsr ahajournals.org jacc.org journals.lww.com
    neurology.org ascopubs.org aacrjournals.org ashpublications.org
    publications.aap.org diabetesjournals.org atsjournals.org pubs.rsna.org
    psychiatryonline.org ajph.aphapublications.org healthaffairs.org/doi jmir.org
    jci.org journals.asm.org microbiologyresearch.org journals.physiology.org
    embopress.org rupress.org cshlp.org jneurosci.org journals.biologists.com
    jbc.org`,
  otherSciences: `pubs.acs.org pubs.rsc.org journals.aps.org iopscience.iop.org pubs.aip.org
    opg.optica.org copernicus.org journals.ametsoc.org ieeexplore.ieee.org
    dl.acm.org epubs.siam.org psycnet.apa.org doi.apa.org aeaweb.org
    pubsonline.informs.org`,
};

export const presetNames = ['publishers'] as const;
export type PresetName = (typeof presetNames)[number];

export const presetDomains: Record<PresetName, readonly string[]> = {
  publishers: Object.values(PUBLISHERS).flatMap((list) => list.split(/\s+/)),
};
