//! What a search knows of English: which words are filler, and which are forms of one word.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};

/// Words that only hold a sentence together, with what an apostrophe leaves of `didn't` or `we've`.
const FILLER: &str = "a about am an and any are aren as at be been being but by can could couldn d did didn do \
    does doesn doing don done for from had hadn has hasn have haven having he her here hers herself him himself \
    his how i if in into is isn it its itself just ll m may me might must my myself no not of on or our ours \
    please re s shall she should shouldn so some t than that the their theirs them themselves then there these \
    they this those to too us ve very was wasn we were weren what when where whether which who whom whose why \
    will with would wouldn you your yours";

/// Words that any question may have, whatever it is about. They add to a score, but say nothing by themselves.
const VAGUE: &str = "add after again ago all also ask back before both change chat conversation day decide \
    discuss each end ever find first fix get give go good happen help keep kind know last like look make many \
    mention month more most much need new now off old once one only other out over put recently remember same \
    say see session something still stuff take talk tell thing think time try two type up use want way week \
    while work year yesterday";

/// Forms that no rule of spelling connects. Those that are mostly other words, such as `bit`, are left out.
const IRREGULAR: &str = "become became,begin began begun,break broke broken,bring brought,build built,buy bought,\
    catch caught,child children,choose chose chosen,come came,deal dealt,die dying,draw drew drawn,\
    drink drank drunk,drive drove driven,eat ate eaten,fall fell fallen,feed fed,feel felt,fight fought,find found,\
    fly flew flown,foot feet,forget forgot forgotten,freeze froze frozen,get got gotten,give gave given,\
    go goes went gone,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,index indices,keep kept,\
    know knew known,lead led,learn learnt,leave left,life lives,lose lost,make made,man men,mean meant,meet met,\
    mouse mice,overwrite overwrote overwritten,override overrode overridden,pay paid,person people,\
    rebuild rebuilt,rewind rewound,rewrite rewrote rewritten,ride rode ridden,run ran,say said,see saw seen,\
    sell sold,send sent,shoot shot,show shown,sing sang sung,sit sat,sleep slept,speak spoke spoken,spend spent,\
    stand stood,steal stole stolen,stick stuck,swim swam,take took taken,teach taught,tell told,think thought,\
    throw threw thrown,understand understood,wake woke woken,wear wore worn,win won,woman women,\
    write wrote written";

pub fn is_filler(term: &str) -> bool {
    FILLER.split(' ').any(|filler| filler == term)
}

pub fn is_vague(term: &str) -> bool {
    let forms = Forms::of(term);
    let is_form =
        |vague: &str| forms.iter().any(|form| vague.starts_with(form.start()) && form.include(vague));
    VAGUE.split(' ').any(|vague| vague == term || is_form(vague))
}

/// The words that share one stem: `rebase`, `rebased` and `rebasing`.
#[derive(Debug)]
pub struct Forms {
    stem: String,
}

impl Forms {
    /// The stems of `term` and of its irregular forms. Only a word of English letters has any.
    pub fn of(term: &str) -> Vec<Self> {
        if term.len() < 2 || !term.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return Vec::new();
        }
        let own = stem(term);
        let is_own = |group: &&str| group.split(' ').any(|form| form == term || form == own);
        let irregular = IRREGULAR.split(',').find(is_own).into_iter().flat_map(|group| group.split(' '));
        let mut stems: Vec<_> = irregular.map(stem).chain([own.clone()]).collect();
        stems.sort_unstable();
        stems.dedup();
        stems.into_iter().map(|stem| Self { stem: stem.into() }).collect()
    }

    /// What all of them start with. An ending can replace the stem's last letter: `try`, `tried`.
    pub fn start(&self) -> &str {
        self.stem.strip_suffix(['e', 'i', 'y']).filter(|start| start.len() > 1).unwrap_or(&self.stem)
    }

    /// Whether `term`, which begins with [`start`](Self::start), is one of them.
    pub fn include(&self, term: &str) -> bool {
        // Stemming is slow, and most terms that start alike are longer names.
        const LONGEST_ENDING: usize = "izations".len();
        let ending = &term.as_bytes()[self.start().len()..];
        let may_begin_ending = |next: &u8| match self.start().len() < self.stem.len() {
            true => b"eiy".contains(next),
            false => b"aefilmnosy".contains(next) || self.stem.as_bytes().last() == Some(next),
        };
        ending.len() <= LONGEST_ENDING
            && ending.first().is_none_or(may_begin_ending)
            && ending.last().is_none_or(|last| b"cdegilmnrsty".contains(last) || term == self.stem)
            && stem(term) == self.stem
    }
}

fn stem(word: &str) -> Cow<'_, str> {
    Stemmer::create(Algorithm::English).stem(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_forms(a: &str, b: &str) -> bool {
        Forms::of(a).iter().any(|forms| b.starts_with(forms.start()) && forms.include(b))
    }

    #[test]
    fn forms_of_a_word_find_each_other() {
        let words = "rebase rebasing rebased,try tries tried trying,use using used,stop stopped stopping,\
            buy bought buying,go went going,migrate migration migrations,query queries,fix fixes,play played,\
            normalize normalization,write wrote writing,kid kids";
        for forms in words.split(',') {
            for (a, b) in forms.split(' ').flat_map(|a| forms.split(' ').map(move |b| (a, b))) {
                assert!(are_forms(a, b), "{a} should find {b}");
            }
        }
    }

    #[test]
    fn words_that_only_start_alike_do_not() {
        for (a, b) in [("use", "user"), ("auth", "author"), ("cart", "carton"), ("test", "testkit")] {
            assert!(!are_forms(a, b), "{a} should not find {b}");
        }
    }
}
